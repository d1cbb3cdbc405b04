/** `inverse` with `initial`, `prior` and `penalty`. */
import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { denseMinimum, denseObjective, type PenalizedProblem } from './dense-penalized.js';
import { relativeDifference } from './exact.js';
import { ownEngine, sharedEngine } from './harness.js';
import { mapValues, noise, type Values } from './problems.js';
import { joined, makeScan, rowOf, type ScanRecipe } from './scans.js';
import { solve } from './solvers.js';

const engine = sharedEngine();
const kinds = ['wavelet', 'tv'] as const;
type Given = PenalizedProblem & { initial?: Values };

function problem(recipe: ScanRecipe): Given {
  const { nodes, weights, samples, sensitivities } = makeScan(recipe).arrays;
  const { modes, sign, modeOrder } = recipe;
  return { modes, ...(sign && { sign, modeOrder }), nodes, weights, samples: rowOf(samples, 0), sensitivities };
}

async function invert(given: Given, spec: object = {}, on = engine, onProgress?: (done: number) => void) {
  const { nodes, samples, weights, sensitivities, initial, prior, ...fields } = given;
  const whole = { operation: 'inverse', precision: 'double', ...fields, ...spec };
  const result = await solve(on, whole, { nodes, samples, weights, sensitivities, initial, prior }, onProgress);
  return { ...result, image: result.outputs.coefficients, objective: result.report.objectives!.at(-1)! };
}

describe.each<ScanRecipe>([
  { modes: [61], count: 50 },
  { modes: [14, 15], count: 90, coils: 2 },
  { modes: [29, 1, 4], count: 100, sign: 1, modeOrder: 'fft' },
  { modes: [3, 15, 4], count: 150, sign: -1, modeOrder: 'fft' },
  { modes: [14, 2, 5], count: 300 },
])('on %j it finds the minimum of a dense solver', (recipe) => {
  const prior = mapValues(noise(recipe.modes, new Random(2)), (value) => value / 10);

  it.each(kinds)('with the penalty %s', async (kind) => {
    const penalty = { kind, weight: Math.sqrt(recipe.count) / 2 };
    const given = { ...problem(recipe), penalty, ...(recipe.coils && { prior, regularization: 3 }) };
    const minimum = denseMinimum(given, recipe.count * (kind === 'tv' ? 2 : 1), 1500);
    const { image, objective } = await invert(given, { iterations: 10_000 });
    expect(objective / denseObjective(given, image)).toBeCloseTo(1, 10);
    expect(objective / denseObjective(given, minimum)).toBeCloseTo(1, 6);
    expect(relativeDifference(image, minimum)).toBeLessThan(1e-4);

    const single = await invert(given, { iterations: 10_000, precision: 'single' });
    expect(denseObjective(given, single.image) / objective).toBeCloseTo(1, 5);
    expect(single.objective / objective).toBeCloseTo(1, 4);
  });

  it('with a prior alone, from any start', async () => {
    const given = { ...problem(recipe), prior, regularization: 20 };
    const minimum = denseMinimum(given, 0, 0);
    for (const initial of [undefined, prior, mapValues(prior, (value) => 1000 * value)]) {
      const { image, objective, report } = await invert({ ...given, initial }, { iterations: 300 });
      expect(relativeDifference(image, minimum)).toBeLessThan(1e-9);
      expect(objective / denseObjective(given, minimum)).toBeCloseTo(1, 7);
      expect(report.objectives).toHaveLength(report.steps!);
    }
  });
});

const small = problem({ modes: [14, 15], count: 400, coils: 2 });

it('takes no step from the solution', async () => {
  const { image } = await invert(small, { iterations: 200 });
  const { report, image: again } = await invert({ ...small, initial: image }, { residual: 1e-9 });
  expect(report).toMatchObject({ steps: 0, converged: true });
  expect(relativeDifference(again, image)).toBeLessThan(1e-15);
});

describe.each(kinds)('%s', (kind) => {
  const given = { ...small, penalty: { kind, weight: 20 } };

  it('reports the objective of each step, and goes on from `initial`', async () => {
    const { report } = await invert(given, { iterations: 20 });
    const early = await invert(given, { iterations: 8 });
    expect(report.objectives![7] / denseObjective(given, early.image)).toBeCloseTo(1, 9);
    const resumed = await invert({ ...given, initial: early.image }, { iterations: 3 });
    expect(resumed.objective).toBeLessThan(early.objective);
    expect(resumed.objective / denseObjective(given, resumed.image)).toBeCloseTo(1, 9);
  });

  it('stops at the minimum, and says so', async () => {
    const { report, outputs } = await invert(given, { iterations: 5000, residual: 1e-7 });
    expect(report.converged).toBe(true);
    expect(report.steps).toBeLessThan(1000);
    expect([...outputs.objectives.real.subarray(0, report.steps! + 1)]).toEqual([...report.objectives!, Number.NaN]);
  });

  it('finds its step size where the right side misses the steepest direction', async () => {
    // One node outweighs all others, and its sample is zero.
    const steep = {
      ...given,
      weights: mapValues(small.weights!, (value, at) => (at === 0 ? 300 : value)),
      samples: mapValues(small.samples, (value, at) => (at % 400 === 0 ? 0 : value)),
    };
    const { image } = await invert(steep, { iterations: 1000 });
    expect(relativeDifference(image, denseMinimum(steep, 800, 1000))).toBeLessThan(1e-4);
  });

  it.each([1e-30, 1e-9, 1e9, 1e30])(
    'gives the same image when the data and the weight are scaled by %d',
    async (scale) => {
      const scaled = {
        ...given,
        samples: { ...mapValues(small.samples, (value) => scale * value), descr: '<c16' },
        penalty: { kind, weight: 20 * scale },
      };
      const spec = { precision: 'single', iterations: 200 };
      const [plain, { image }] = [await invert(given, spec), await invert(scaled, spec)];
      expect(
        relativeDifference(
          mapValues(image, (value) => value / scale),
          plain.image,
        ),
      ).toBeLessThan(1e-3);
    },
  );

  it('solves each image of a batch by itself, one of zeros included', async () => {
    const rows = [1, 0, 30].map((factor) => mapValues(small.samples, (value) => factor * value));
    const spec = { iterations: 600, residual: 1e-9 };
    const { image } = await invert({ ...given, samples: joined(rows) }, spec);
    expect(rowOf(image, 1).real.every((value) => value === 0)).toBe(true);
    for (const row of [0, 2]) {
      const alone = await invert({ ...given, samples: rows[row] }, spec);
      expect(relativeDifference(rowOf(image, row), alone.image)).toBeLessThan(1e-5);
    }
  });

  it('leaves a constant image as it is, however heavy the penalty, on odd axes too', async () => {
    const { nodes } = problem({ modes: [31, 29], count: 3000 });
    const constant = mapValues(noise([31, 29], new Random(1)), () => 2);
    const forward = await solve(engine, { operation: 'forward', tolerance: 1e-12 }, { nodes, coefficients: constant });
    const flat = { modes: [31, 29], nodes, samples: forward.outputs.samples, penalty: { kind, weight: 1e6 } };
    expect(relativeDifference((await invert(flat, { iterations: 300 })).image, constant)).toBeLessThan(1e-6);
  });

  it('gives by Toeplitz what it gives by two transforms', async () => {
    const large = { ...problem({ modes: [61, 72], count: 400_000, coils: 2 }), penalty: { kind, weight: 500 } };
    const spec = { iterations: 30, residual: 0 };
    const quick = await invert(large, { ...spec, precision: 'single' });
    const exact = await invert(large, { ...spec, tolerance: 1e-13 });
    expect([quick.settings.toeplitz, exact.settings.toeplitz]).toEqual([true, false]);
    expect(relativeDifference(quick.image, exact.image)).toBeLessThan(1e-4);
  });

  it('can be canceled between steps', async () => {
    const own = ownEngine();
    const slow = { ...problem({ modes: [200, 200], count: 3000 }), penalty: { kind, weight: 1e-6 } };
    const run = invert(slow, { iterations: 100_000, residual: 0 }, own, () => own.cancel());
    await expect(run).rejects.toMatchObject({ code: 'canceled' });
  });

  it('refuses a negative weight, by its place', async () => {
    const weights = mapValues(small.weights!, (value, at) => (at === 7 ? -1 : value));
    await expect(invert({ ...given, weights })).rejects.toThrow('inputs.weights[7]: expected 0 or more');
  });
});
