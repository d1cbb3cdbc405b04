/** Values from all over a double's range give a finite answer or a clear refusal. */
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { sharedEngine } from './harness.js';
import { mapValues, realNoise, type Values } from './problems.js';
import { type Arrays, solve } from './solvers.js';

const engine = sharedEngine();
const runs = { seed: 1, numRuns: 120 };
const refusals = ['invalid_input', 'out_of_memory', 'result_overflow', 'tolerance_unreachable'];

const size = fc.oneof(
  fc.constantFrom(1, 1, 1, 0, 5e-324, 1e307),
  fc.integer({ min: -320, max: 307 }).map((power) => 10 ** power),
);
const precision = fc.constantFrom('single', 'double');

/** Noise of any width about any middle. */
const scattered = (...shape: number[]): fc.Arbitrary<Values> =>
  fc
    .tuple(size, fc.oneof(fc.constant(0), size), fc.nat(99))
    .map(([width, middle, seed]) => mapValues(realNoise(shape, new Random(seed)), (value) => middle + width * value));

async function outputsOf(spec: object, arrays: Arrays) {
  try {
    return await solve(engine, spec, arrays);
  } catch (error) {
    expect(refusals, (error as Error).message).toContain((error as { code: string }).code);
    return undefined;
  }
}

async function expectFinite(spec: object, arrays: Arrays) {
  for (const { real, imag = [] } of Object.values((await outputsOf(spec, arrays))?.outputs ?? {})) {
    expect([...real, ...imag].every(Number.isFinite)).toBe(true);
  }
}

it('type3', () => {
  const arrays = fc.record({ nodes: scattered(200, 2), samples: scattered(200), targets: scattered(200, 2) });
  const spec = fc.record({ operation: fc.constant('type3'), precision, units: fc.constantFrom('cycles', 'radians') });
  return fc.assert(fc.asyncProperty(spec, arrays, expectFinite), runs);
});

it('inverse', () => {
  const arrays = fc.record({
    nodes: scattered(400, 2),
    samples: scattered(2, 400),
    weights: scattered(400),
    sensitivities: scattered(2, 6, 5),
  });
  const spec = fc.record({
    operation: fc.constant('inverse'),
    precision,
    regularization: size,
    units: fc.constant('cycles'),
  });
  return fc.assert(fc.asyncProperty(spec, arrays, expectFinite), runs);
});

it('density', () => {
  const spec = fc.constant({ operation: 'density', modes: [6, 5], units: 'radians', iterations: 5 });
  return fc.assert(fc.asyncProperty(spec, fc.record({ nodes: scattered(50, 2) }), expectFinite), runs);
});

it('periodogram', () => {
  const errors = scattered(12).map((values) => mapValues(values, Math.abs));
  const arrays = fc.record({ times: scattered(12), values: scattered(12), errors });
  const frequencies = fc.record({ start: size, step: size.filter(Boolean), count: fc.constantFrom(1, 2, 40) });
  const spec = fc.record({ operation: fc.constant('periodogram'), frequencies, power: fc.constant(true) });
  const check = async (stated: object, curve: Arrays) => {
    const { report, outputs } = (await outputsOf(stated, curve))!;
    const isRight = report.curveErrors!.length > 0 ? Number.isNaN : (power: number) => power >= 0 && power < 1;
    expect(outputs.power.real.every(isRight)).toBe(true);
  };
  return fc.assert(fc.asyncProperty(spec, arrays, check), runs);
});
