import { expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import type { Engine, FrequencyGrid } from '../../src/workers/addon-types.js';
import { type Curve, exactPower } from './exact-fit.js';
import { ownEngine, sharedEngine } from './harness.js';
import { line, solve } from './solvers.js';

const engine = sharedEngine();
const grid = { start: 0.0005, step: 0.001, count: 6001 };

function curveAt(count: number, time: (point: number, random: Random) => number, frequency = 2.3455): Curve {
  const random = new Random(count);
  const times = Array.from({ length: count }, (_, point) => time(point, random));
  const errors = times.map(() => 0.1 + 0.2 * random.uniform());
  const values = times.map(
    (at, point) => 17 + Math.sin(2 * Math.PI * frequency * at) + errors[point] * random.normal(),
  );
  return { times, values, errors };
}

const ordinary = (count = 30, frequency?: number) => curveAt(count, (_, random) => 200 * random.uniform(), frequency);

async function search(curves: Curve[], spec: object = {}, on: Engine = engine, onProgress?: () => void) {
  const column = (name: keyof Curve) => line(curves.flatMap((curve) => curve[name]));
  let end = 0;
  const offsets = { ...line([0, ...curves.map(({ times }) => (end += times.length))]), descr: '<i8' };
  const arrays = { times: column('times'), values: column('values'), errors: column('errors'), offsets };
  const result = await solve(
    on,
    { operation: 'periodogram', frequencies: grid, power: true, ...spec },
    arrays,
    onProgress,
  );
  const rowsOf = (name: string) => (curve: number) => {
    const length = result.outputs[name].real.length / curves.length;
    return [...result.outputs[name].real.subarray(curve * length, (curve + 1) * length)];
  };
  return { ...result, powers: rowsOf('power'), peaks: rowsOf('peaks') };
}

function largestDifference(a: number[], b: number[]) {
  return a.reduce((largest, value, at) => Math.max(largest, Math.abs(value - b[at])), 0);
}

const hardCurves = {
  ordinary: ordinary(),
  'Julian dates': curveAt(30, (_, random) => 2_450_000 + 200 * random.uniform()),
  'repeated times': curveAt(30, (_, random) => 2_450_000 + 13.37 * Math.sqrt(random.below(6))),
  'one tight cluster': curveAt(30, (_, random) => 2_450_000 + 1e-5 * random.uniform()),
  'two tight clusters': curveAt(30, (point, random) => 2_450_000 + (point % 2) * 91.3 + 1e-6 * random.uniform()),
  'the same hour each night': curveAt(30, (point, random) => 2_450_000 + 7 * point + 1e-6 * random.uniform()),
  'one error far below the rest': { ...ordinary(), errors: ordinary().errors.with(4, 1e-9) },
  'a large mean': { ...ordinary(), values: ordinary().values.map((value) => value + 1e12) },
  'four points': ordinary(4),
};

it.each(Object.entries(hardCurves))('is within 1e-8 of an extended-precision fit: %s', async (_, curve) => {
  const frequencies: FrequencyGrid = { start: 2 ** -10, step: 2 ** -10, count: 6001 };
  const powers = (await search([curve], { frequencies })).powers(0);
  // The lowest frequencies, whole and half cycles a day with their neighbours, and the last.
  for (const index of [0, 1, 5, 510, 511, 1022, 1023, 1024, 2047, 2401, 3000, 6000]) {
    const exact = exactPower(curve, frequencies.start, frequencies.step, index);
    expect(Math.abs(powers[index] - exact), `at ${index}`).toBeLessThan(1e-8);
  }
  const direct = await search([curve], { frequencies, method: 'direct' });
  expect(largestDifference(powers, direct.powers(0))).toBeLessThan(1e-8);
});

it.each([1e-3, 1e-12])('meets a tolerance of %d', async (tolerance) => {
  const curves = [ordinary(), hardCurves['the same hour each night']];
  const [fast, direct] = [await search(curves, { tolerance }), await search(curves, { method: 'direct' })];
  for (const curve of [0, 1])
    expect(largestDifference(fast.powers(curve), direct.powers(curve))).toBeLessThan(tolerance);
});

it('gives 0 where the fit is singular', async () => {
  const curves = [curveAt(40, (point) => 2_450_000 + point), curveAt(10, (point) => point % 2), curveAt(10, () => 5)];
  const { powers, peaks } = await search(curves, { frequencies: { start: 0, step: 0.01, count: 201 } });
  expect(powers(0).flatMap((power, index) => (power === 0 ? [index] : []))).toEqual([0, 50, 100, 150, 200]);
  expect(new Set([...powers(1), ...powers(2)])).toEqual(new Set([0]));
  expect(new Set(peaks(2))).toEqual(new Set([Number.NaN]));
});

it('has the four normalizations', async () => {
  const curve = ordinary();
  const weights = curve.errors.map((error) => error ** -2);
  const sum = (terms: number[]) => terms.reduce((total, term, point) => total + weights[point] * term, 0);
  const mean = sum(curve.values) / sum(weights.map(() => 1));
  const chiSquared = sum(curve.values.map((value) => (value - mean) ** 2));
  const standard = (await search([curve])).powers(0);
  const rules = {
    model: (p: number) => p / (1 - p),
    log: (p: number) => -Math.log(1 - p),
    psd: (p: number) => (p * chiSquared) / 2,
  };
  for (const [normalization, rule] of Object.entries(rules)) {
    expect(largestDifference((await search([curve], { normalization })).powers(0), standard.map(rule))).toBeLessThan(
      1e-9,
    );
  }
});

it.each([0, 1, 5, 70, 3000])('returns the %d highest local maxima, padded with NaN', async (wanted) => {
  const { powers, peaks, outputs } = await search([ordinary(50), ordinary(7)], { peaks: wanted });
  expect(outputs.peaks.shape).toEqual([2, wanted, 2]);
  for (const curve of [0, 1]) {
    const maxima = powers(curve)
      .flatMap((power, at, all) => (power > all[at - 1] && power >= all[at + 1] ? [{ at, power }] : []))
      .sort((a, b) => b.power - a.power)
      .map(({ at, power }) => [expect.closeTo(grid.start + at * grid.step, 12), power]);
    const padded = Array.from({ length: wanted }, (_, rank) => maxima[rank] ?? [Number.NaN, Number.NaN]);
    expect(peaks(curve)).toEqual(padded.flat());
  }
});

it('fails a bad curve alone, and says why', async () => {
  const good = ordinary();
  const curves = [
    { ...good, values: good.values.map(() => 3.3) },
    good,
    ordinary(3),
    { ...good, times: good.times.with(2, Number.NaN) },
    { ...good, errors: good.errors.with(0, 0) },
    ordinary(0),
    good,
  ];
  const { report, powers, peaks } = await search(curves);
  expect(report.curveErrors).toEqual([
    { curve: 0, code: 'invalid_input', detail: expect.stringContaining('constant at 3.3') },
    { curve: 2, code: 'invalid_input', detail: 'too few points: expected at least 4, got 3' },
    { curve: 3, code: 'non_finite_input', detail: 'inputs.times[65]: expected a finite number, got NaN' },
    { curve: 4, code: 'invalid_input', detail: 'inputs.errors[93]: expected a number above 0, got 0' },
    { curve: 5, code: 'invalid_input', detail: expect.stringContaining('got 0') },
  ]);
  for (const { curve } of report.curveErrors!)
    expect(new Set([...powers(curve), ...peaks(curve)])).toEqual(new Set([Number.NaN]));
  for (const curve of [1, 6]) expect(peaks(curve)[0]).toBeCloseTo(2.3455, 2);
});

it('finds the period of each of many curves, up to a highest frequency', async () => {
  const truth = (curve: number) => 0.3 + curve / 200;
  const curves = Array.from({ length: 300 }, (_, curve) => ordinary(40 + (curve % 97), truth(curve)));
  const { peaks, report } = await search(curves, { frequencies: { max: 2 }, power: false });
  const step = 1 / (5 * Math.max(...curves.map(({ times }) => Math.max(...times) - Math.min(...times))));
  expect(report.frequencies).toEqual({ start: step / 2, step, count: Math.floor(2 / step + 0.5) });
  for (const curve of curves.keys()) expect(Math.abs(peaks(curve)[0] - truth(curve))).toBeLessThan(2 * step);
});

it('splits the curves and the frequencies to fit, or refuses', async () => {
  const curves = Array.from({ length: 9 }, (_, curve) => ordinary(20 + curve));
  const memoryBytes = 8e5;
  const [whole, split] = [await search(curves), await search(curves, {}, ownEngine({ memoryBytes }))];
  expect(split.settings.parts).toBeGreaterThan(1);
  expect(split.settings.grid![0]).toBeLessThan(grid.count);
  expect(split.peakBytes).toBeLessThanOrEqual(memoryBytes);
  for (const curve of curves.keys())
    expect(largestDifference(split.powers(curve), whole.powers(curve))).toBeLessThan(1e-8);
  await expect(search(curves, {}, ownEngine({ memoryBytes: 5e4 }))).rejects.toMatchObject({ code: 'out_of_memory' });
});

it('can be canceled', async () => {
  const own = ownEngine();
  const spec = { method: 'direct', power: false, frequencies: { ...grid, count: 5e6 } };
  await expect(search([ordinary(20_000)], spec, own, () => own.cancel())).rejects.toMatchObject({ code: 'canceled' });
});

it.each([
  [[1, 30], 'inputs.offsets[0]: expected 0, got 1'],
  [[0, 20, 10, 30], 'inputs.offsets[2]: expected a whole number from 20 to 30, got 10'],
  [[0, 10.5, 30], 'got 10.5'],
  [[0, 29], 'inputs.offsets[1]: expected 30, got 29'],
])('refuses the offsets %j', async (offsets, message) => {
  const { times, values } = ordinary();
  const arrays = { times: line(times), values: line(values), offsets: line(offsets) };
  await expect(solve(engine, { operation: 'periodogram', frequencies: grid }, arrays)).rejects.toThrow(message);
});
