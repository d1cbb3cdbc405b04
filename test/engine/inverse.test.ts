import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import type { Engine } from '../../src/workers/addon-types.js';
import { type DenseProblem, denseSolve } from './dense.js';
import { relativeDifference } from './exact.js';
import { ownEngine, sharedEngine } from './harness.js';
import { inSingle, mapValues, nodesFrom, noise, realNoise, type Values } from './problems.js';
import { solve } from './solvers.js';

const engine = sharedEngine();

function problem(modes: number[], count: number, { coils = 0, batch = 1 } = {}): DenseProblem {
  const random = new Random(11);
  return {
    modes,
    nodes: nodesFrom(count, modes.length, () => random.uniform() - 0.5),
    samples: noise([batch, ...(coils ? [coils] : []), count], random),
    weights: mapValues(realNoise([count], random), () => 0.5 + random.uniform()),
    sensitivities: coils ? noise([coils, ...modes], random) : undefined,
  };
}

function invert(
  given: DenseProblem,
  spec: object = {},
  on: Engine = engine,
  onProgress?: (done: number, total: number) => void,
) {
  const { nodes, samples, weights, sensitivities, ...fields } = given;
  const whole = { operation: 'inverse', iterations: 500, tolerance: 1e-10, ...fields, ...spec };
  return solve(on, whole, { nodes, samples, weights, sensitivities }, onProgress);
}

async function expectDense(given: DenseProblem, spec: object = {}, bound = 1e-7, on: Engine = engine) {
  const result = await invert(given, spec, on);
  expect(
    relativeDifference(result.outputs.coefficients, denseSolve(given)),
    JSON.stringify(result.settings),
  ).toBeLessThan(bound);
  return result;
}

describe.each([[[61]], [[8, 9]], [[4, 5, 3]], [[7, 1, 6]]])('on %j modes it agrees with a dense solve', (modes) => {
  it('of least squares', async () => {
    const { report } = await expectDense(problem(modes, 900, { batch: 3 }));
    expect(report.converged).toBe(true);
    expect(report.residuals!.at(-1)).toBeLessThanOrEqual(1e-12);
    expect(report.residuals!.at(-2)).toBeGreaterThan(1e-12);
  });

  it('with coils, λ and the other conventions', () =>
    expectDense({ ...problem(modes, 700, { coils: 3, batch: 2 }), regularization: 40, sign: 1, modeOrder: 'fft' }));

  it('of too few equations', () => expectDense(problem(modes, 9), {}, 1e-6));
});

it.each([0, 1e-9, 0.1])(
  'finds the least norm of an under-determined system at λ = %d, however long it runs',
  async (regularization) => {
    const given = { ...problem([60, 50], 150, { batch: 8 }), regularization };
    const { settings } = await expectDense(given, { tolerance: 1e-6, residual: 0, iterations: 300 }, 1e-5);
    expect(settings).toMatchObject({ method: 'fast', toeplitz: false });
    await expectDense(
      { ...given, samples: inSingle(given.samples) },
      { tolerance: 1e-4, residual: 0, iterations: 300 },
      1e-3,
    );
  },
);

it.each([1e-4, 1e-6, 1e-8, 1e-11])(
  'does not chase the rounding of nodes that repeat, at a tolerance of %d',
  async (tolerance) => {
    const { modes, nodes, samples } = problem([400], 5);
    const repeated = ({ shape, real, imag }: Values, axis: number): Values => {
      const repeat = (part: Float64Array) =>
        new Float64Array(2000 * part.length).map((_, at) => part[at % part.length]);
      return { shape: shape.with(axis, 2000 * shape[axis]), real: repeat(real), imag: imag && repeat(imag) };
    };
    const given = { modes, nodes: repeated(nodes, 0), samples: repeated(samples, 1) };
    for (const spec of [{ residual: 0 }, {}, { precision: tolerance < 1e-7 ? 'double' : 'single' }]) {
      const { outputs } = await invert(given, { tolerance, ...spec });
      expect(relativeDifference(outputs.coefficients, denseSolve({ modes, nodes, samples }))).toBeLessThan(
        2 * tolerance,
      );
    }
  },
);

describe.each([[[3001]], [[37, 48]], [[12, 15, 10]]])('with many nodes on %j modes', (modes) => {
  const given = {
    ...problem(modes, 150_000, { coils: 2 }),
    sign: 1,
    modeOrder: modes.length === 2 ? 'fft' : 'centered',
  };

  it('runs as a convolution where λ allows, and steps as it would on the nodes', async () => {
    const spec = { tolerance: 1e-6, regularization: 2000, iterations: 20 };
    const convolved = await invert(given, spec);
    // No convolution is a hundred times finer than this tolerance.
    const gridded = await invert(given, { ...spec, tolerance: 1e-12, residual: 1e-6 });
    expect([convolved.settings.toeplitz, gridded.settings.toeplitz]).toEqual([true, false]);
    expect(relativeDifference(convolved.outputs.coefficients, gridded.outputs.coefficients)).toBeLessThan(1e-5);

    const single = await invert(
      { ...given, samples: inSingle(given.samples) },
      { ...spec, tolerance: 1e-4, residual: 0 },
    );
    expect(single.settings.toeplitz).toBe(true);
    expect(relativeDifference(single.outputs.coefficients, gridded.outputs.coefficients)).toBeLessThan(1e-3);
  });

  it('keeps to the nodes where λ is too small', async () => {
    const { settings } = await invert(given, { tolerance: 1e-3, regularization: 1e-3, iterations: 20, residual: 0.5 });
    expect(settings.toeplitz).toBe(false);
  });
});

describe('by default it goes on for as long as the arithmetic bears', () => {
  /** Samples of known coefficients, on nodes that cover this share of the period. */
  async function consistent(modes: number[], count: number, cover: number, mean = 0) {
    const random = new Random(12);
    const nodes = nodesFrom(count, modes.length, () => cover * (random.uniform() - 0.5));
    const coefficients = noise(modes, random);
    const { outputs } = await solve(engine, { operation: 'forward', tolerance: 1e-13 }, { nodes, coefficients });
    const samples = { ...outputs.samples, real: outputs.samples.real.map((value) => value + mean) };
    return { coefficients, given: { modes, nodes, samples } };
  }

  it('whatever the tolerance', async () => {
    const { coefficients, given } = await consistent([200], 20_000, 0.985);
    const { outputs, report, settings } = await invert(given, { tolerance: 1e-3 });
    expect(settings).toMatchObject({ method: 'fast', residual: 1e-12 });
    expect(report.converged).toBe(true);
    expect(relativeDifference(outputs.coefficients, coefficients)).toBeLessThan(0.01);
  });

  it('under a large mean', async () => {
    const { coefficients, given } = await consistent([200], 20_000, 1, 1e5);
    const { outputs, report } = await solve(
      engine,
      { operation: 'inverse', modes: [200] },
      { nodes: given.nodes, samples: given.samples },
    );
    outputs.coefficients.real[100] -= 1e5;
    expect(report.converged).toBe(true);
    expect(relativeDifference(outputs.coefficients, coefficients)).toBeLessThan(1e-6);
  });

  it.each([
    { precision: 'double', bound: 1e-6 },
    { precision: 'single', bound: 1e-3 },
  ])('across a gap in the nodes, in $precision', async ({ precision, bound }) => {
    const { coefficients, given } = await consistent([200], 20_000, 0.9745);
    const { nodes, samples } = given;
    const { outputs, report } = await solve(
      engine,
      { operation: 'inverse', modes: [200], precision, iterations: 300 },
      { nodes, samples },
    );
    expect(report.converged).toBe(true);
    expect(relativeDifference(outputs.coefficients, coefficients)).toBeLessThan(bound);
  });

  it('and keeps to single precision where that will do', async () => {
    const { given } = await consistent([40, 40], 40_000, 1);
    const { report, settings } = await invert({ ...given, samples: inSingle(given.samples) }, { tolerance: 1e-4 });
    // A second run, in double, would have aimed at 1e-12.
    expect(settings.residual).toBe(1e-6);
    expect(report.converged).toBe(true);
  });
});

it('reports the last 1,000 residuals, and stores them all', async () => {
  const { report, outputs } = await invert(problem([1500], 1500), { iterations: 1200, residual: 0 });
  expect(report).toMatchObject({ steps: 1200, converged: false });
  expect(report.residuals).toEqual(Array.from(outputs.residuals.real.subarray(200)));
  const early = await invert(problem([8], 100), { iterations: 1001 });
  expect([...early.outputs.residuals.real]).toEqual(
    Array.from({ length: 1001 }, (_, step) => early.report.residuals![step] ?? Number.NaN),
  );
});

it('takes the exact sum on request', async () => {
  const { settings } = await expectDense(problem([6, 5], 200, { coils: 2 }), { method: 'direct' });
  expect(settings.method).toBe('direct');
});

it('solves each item on its own, whatever its scale', async () => {
  const given = problem([9, 8], 800, { batch: 3 });
  const scales = [1e-200, 0, 1e200];
  const samples = mapValues(given.samples, (value, at) => value * scales[Math.floor(at / 800)]);
  const { outputs, report } = await invert({ ...given, samples });
  const restored = mapValues(outputs.coefficients, (value, at) => value / (scales[Math.floor(at / 72)] || 1));
  const expected = mapValues(denseSolve(given), (value, at) => (Math.floor(at / 72) === 1 ? 0 : value));
  expect(relativeDifference(restored, expected)).toBeLessThan(1e-7);
  expect(report.converged).toBe(true);
});

it('widens single precision that would overflow', () => {
  const given = problem([9, 8], 800, { coils: 2 });
  const [weights, sensitivities] = [given.weights!, given.sensitivities!].map((array) =>
    inSingle(mapValues(array, (value) => value * 1e13)),
  );
  return expectDense({ ...given, samples: inSingle(given.samples), weights, sensitivities }, { tolerance: 1e-5 }, 1e-3);
});

it('says when it ran out of steps, and reports each', async () => {
  const steps: number[][] = [];
  const { report } = await invert(problem([9, 8], 100), { iterations: 4 }, engine, (...step) => steps.push(step));
  expect(report).toMatchObject({ converged: false, residuals: { length: 4 } });
  // A slow step repeats the report before it.
  expect([...new Set(steps.filter(([done]) => done >= 1).map(String))]).toEqual(['1,4', '2,4', '3,4', '4,4']);
});

it('stops on curvature that is not positive', async () => {
  const given = problem([9, 8], 800);
  const { report, outputs } = await invert({ ...given, weights: mapValues(given.weights!, (weight) => -weight) });
  expect(report).toEqual({ converged: false, residuals: [1], objectives: [expect.any(Number)], steps: 1 });
  expect(outputs.coefficients.real.every((value) => value === 0)).toBe(true);
});

it('gives zeros for no nodes', async () => {
  const { report, outputs } = await invert({ ...problem([3], 0), regularization: 1 });
  expect(report).toEqual({ converged: true, residuals: [], objectives: [], steps: 0 });
  expect([...outputs.coefficients.real]).toEqual([0, 0, 0]);
});

it('can be canceled between steps', async () => {
  const own = ownEngine();
  const job = invert(problem([64, 64], 4200), { iterations: 100_000, residual: 0 }, own, () => own.cancel());
  await expect(job).rejects.toMatchObject({ code: 'canceled' });
});

it('splits the batch and the coils to fit, or refuses', async () => {
  const given = problem([48, 48], 3000, { coils: 5, batch: 12 });
  const spec = { iterations: 5, tolerance: 1e-9 };
  const memoryBytes = 2e6;
  const [whole, split] = [await invert(given, spec), await invert(given, spec, ownEngine({ memoryBytes }))];
  expect(split.settings.parts).toBeGreaterThan(1);
  expect(split.peakBytes).toBeLessThanOrEqual(memoryBytes);
  expect(relativeDifference(split.outputs.coefficients, whole.outputs.coefficients)).toBeLessThan(1e-7);
  expect(split.report.residuals).toEqual(whole.report.residuals!.map((residual) => expect.closeTo(residual, 7)));
  await expect(invert(given, spec, ownEngine({ memoryBytes: 3e5 }))).rejects.toMatchObject({ code: 'out_of_memory' });
});
