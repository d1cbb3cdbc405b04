/** The promise for any data, on the inputs that come closest to breaking it. */
import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { elementCount } from '../../src/spec/dtype.js';
import { exactSum, relativeDifference, worstError } from './exact.js';
import { expectWithin, type Settings, sharedEngine, stage, transform } from './harness.js';
import { bothWays, makeProblem, mapValues, nodesFrom, type Problem, smallModes, type Values } from './problems.js';
import { solve } from './solvers.js';

const engine = sharedEngine();
const accuracies = [
  { precision: 'single', tolerance: 1e-2 },
  { precision: 'single', tolerance: 1e-4 },
  { precision: 'single', tolerance: 1e-5 },
  { precision: 'double', tolerance: 1e-6 },
  { precision: 'double', tolerance: 1e-9 },
  { precision: 'double', tolerance: 1e-13 },
] as const;

/** The first mode is a corner of the band, where the roll-off magnifies every error most. */
function withFirstValueOnly(problem: Problem): Problem {
  const real = problem.data.real.map((_, index) => Number(index === 0));
  return { ...problem, data: { shape: problem.data.shape, real, imag: new Float64Array(real.length) } };
}

/** The forward of `withFirstValueOnly`, for nodes of few enough bits that their products with a mode are exact. */
function cornerWave({ nodes, modes }: Problem): Values {
  const angles = new Float64Array(nodes.shape[0]).map((_, node) => {
    const turns = modes.map((length, axis) => ((length >> 1) * nodes.real[node * modes.length + axis]) % 1);
    return 2 * Math.PI * turns.reduce((sum, each) => sum + each);
  });
  return { shape: [1, angles.length], real: angles.map(Math.cos), imag: angles.map(Math.sin) };
}

function largestDifference(a: Values, b: Values) {
  return a.real.reduce((most, real, at) => Math.max(most, Math.hypot(real - b.real[at], a.imag![at] - b.imag![at])), 0);
}

describe.each([[[2 ** 18]], [[512, 300]], [[56, 56, 56]], [[24, 24, 24]]])("the band's corner on %j modes", (modes) => {
  const random = new Random(5);
  const coordinate = () => random.below(2 ** 24) / 2 ** 24 - 0.5;
  const diagonal = Array.from({ length: 2000 }, coordinate);

  it.each([
    ['scattered nodes', nodesFrom(2000, modes.length, coordinate)],
    ['many nodes', nodesFrom(100_000, modes.length, coordinate)],
    // Every axis has the same offset from the grid, so that their errors add up.
    ['nodes on the diagonal', nodesFrom(2000, modes.length, (node) => diagonal[node])],
  ])('is within the tolerance at each of %s', async (_, nodes) => {
    const problem = withFirstValueOnly(makeProblem({ operation: 'forward', modes, nodes }));
    const [files, wave] = [stage(problem), cornerWave(problem)];
    for (const accuracy of accuracies) {
      const { values, settings } = await files.run(engine, accuracy);
      expect(settings.method).toBe('fast');
      expect(largestDifference(values, wave), JSON.stringify(settings)).toBeLessThanOrEqual(accuracy.tolerance);
    }
  });
});

describe.each(bothWays(smallModes))(
  'each output of $operation on $modes is within the tolerance of Σ|input|',
  (recipe) => {
    const constant = (problem: Problem) => ({ ...problem, data: mapValues(problem.data, () => 1) });

    it.each([
      ['for a single value', () => withFirstValueOnly(makeProblem(recipe))],
      ['for a constant', () => constant(makeProblem(recipe))],
      ['for a constant on spokes', () => constant(makeProblem({ ...recipe, layout: 'radial' }))],
      ['for a constant on a lattice', () => constant(makeProblem({ ...recipe, layout: 'lattice' }))],
      ['for a constant in one cell', () => constant(makeProblem({ ...recipe, layout: 'one-cell' }))],
    ])('%s', async (_, make) => {
      const problem = make();
      const [files, reference] = [stage(problem), exactSum(problem)];
      for (const accuracy of accuracies) {
        const { values, settings } = await files.run(engine, accuracy);
        expect(worstError(problem, values, reference), JSON.stringify(settings)).toBeLessThanOrEqual(
          accuracy.tolerance,
        );
      }
    });
  },
);

it('constant coefficients meet the default tolerance in single precision', async () => {
  const noisy = makeProblem({ operation: 'forward', modes: [2 ** 16], count: 150 });
  const problem = { ...noisy, data: mapValues(noisy.data, () => 1) };
  expectWithin(await transform(engine, problem, { precision: 'single', tolerance: 1e-5 }), exactSum(problem), 1e-5);
});

it.each([1, 2, 3])('type 3 in %iD holds the tolerance from the farthest node to every target', async (dimensions) => {
  const random = new Random(6);
  const span = [3000, 60, 12][dimensions - 1];
  const nodes = nodesFrom(3000, dimensions, (node) => (node === 0 ? 0.5 : random.uniform() - 0.5));
  // The first targets crowd into the corners of their range.
  const targets = nodesFrom(3000, dimensions, (target) => {
    const place = target < 1000 ? (-1) ** target * (1 - random.uniform() / 50) : 2 * random.uniform() - 1;
    return (span * place) / 2;
  });
  const samples = { shape: [3000], real: new Float64Array(3000).map((_, node) => Number(node === 0)) };
  const arrays = { nodes, targets, samples };
  const exact = await solve(engine, { operation: 'type3', method: 'direct' }, arrays);
  for (const accuracy of accuracies.slice(0, -1)) {
    const { outputs, settings } = await solve(engine, { operation: 'type3', ...accuracy }, arrays);
    expect(settings.method).toBe('fast');
    expect(largestDifference(outputs.values, exact.outputs.values)).toBeLessThanOrEqual(accuracy.tolerance);
  }
});

describe('verify of a sample', () => {
  const modes = [128, 128];
  /** Its spectrum is one narrow peak, so a few outputs hold nearly all of the result and of its error. */
  const gaussian = new Float64Array(elementCount(modes)).map((_, at) => {
    return Math.exp(-(Math.hypot((at >> 7) - 64, (at & 127) - 64) ** 2) / 400);
  });

  it.each([1, 2, 3, 4, 5])('is near the true error of a smooth image, on the nodes of seed %i', async (seed) => {
    const data = { shape: [1, ...modes], real: gaussian };
    const files = stage(makeProblem({ operation: 'forward', modes, count: 3000, seed, data }));
    const settings: Settings = { tolerance: 1e-6, verify: 300 };
    const { values, report } = await files.run(engine, settings);
    const truth = relativeDifference(values, (await files.run(engine, { tolerance: 1e-13 })).values);
    expect(Math.abs(report.measuredError! / truth - 1)).toBeLessThan(0.2);
  });
});
