import { truncateSync } from 'node:fs';
import { expect, it } from 'vitest';
import { exactPower, exactTwoPhasePower } from './exact-fit.js';
import { ownEngine, sharedEngine, stage } from './harness.js';
import { curveAt, grid, largestDifference, ordinary, search } from './periodograms.js';
import { makeProblem } from './problems.js';
import { line, solve } from './solvers.js';

const engine = sharedEngine();

it.each([1e-3, 1e-12])('meets a tolerance of %d', async (tolerance) => {
  const curves = [ordinary(), curveAt(30, (point, random) => 2_450_000 + 7 * point + 1e-6 * random.uniform())];
  const [fast, direct] = [
    await search(engine, curves, { tolerance }),
    await search(engine, curves, { method: 'direct' }),
  ];
  for (const curve of [0, 1])
    expect(largestDifference(fast.powers(curve), direct.powers(curve))).toBeLessThan(tolerance);
});

it.each(['fast', 'direct'])('fits one wave to two phases, and none to one: %s', async (method) => {
  const daily = curveAt(40, (point) => 2_450_000 + point);
  const alternating = { ...daily, values: daily.values.map((value, point) => value / 10 + (point % 2)) };
  const twoTimes = curveAt(10, (point) => point % 2);
  const frequencies = { start: 0, step: 0.01, count: 201 };
  const curves = [alternating, twoTimes, curveAt(10, () => 5)];
  const { powers, peaks } = await search(engine, curves, { frequencies, method });

  expect(powers(0).flatMap((power, index) => (power === 0 ? [index] : []))).toEqual([0, 100, 200]);
  const nyquist = exactTwoPhasePower(alternating, (point) => point % 2 === 0);
  expect(nyquist).toBeGreaterThan(0.95);
  for (const index of [50, 150]) expect(powers(0)[index]).toBeCloseTo(nyquist, 12);
  expect(peaks(0).slice(0, 2)).toEqual([0.5, powers(0)[50]]);
  const everywhere = exactTwoPhasePower(twoTimes, (point) => point % 2 === 0);
  for (const index of [1, 37, 50, 199]) expect(powers(1)[index]).toBeCloseTo(everywhere, 12);
  expect(new Set(powers(2))).toEqual(new Set([0]));
  expect(new Set(peaks(2))).toEqual(new Set([Number.NaN]));
});

it('has the four normalizations', async () => {
  const curve = ordinary();
  const weights = curve.errors.map((error) => error ** -2);
  const sum = (terms: number[]) => terms.reduce((total, term, point) => total + weights[point] * term, 0);
  const mean = sum(curve.values) / sum(weights.map(() => 1));
  const chiSquared = sum(curve.values.map((value) => (value - mean) ** 2));
  const standard = (await search(engine, [curve])).powers(0);
  const rules = {
    model: (p: number) => p / (1 - p),
    log: (p: number) => -Math.log(1 - p),
    psd: (p: number) => (p * chiSquared) / 2,
  };
  for (const [normalization, rule] of Object.entries(rules)) {
    expect(
      largestDifference((await search(engine, [curve], { normalization })).powers(0), standard.map(rule)),
    ).toBeLessThan(1e-9);
  }
});

it.each([0, 1, 5, 70, 3000])('returns the %d highest local maxima, padded with NaN', async (wanted) => {
  const { powers, peaks, outputs } = await search(engine, [ordinary(50), ordinary(7)], { peaks: wanted });
  expect(outputs.peaks.shape).toEqual([2, wanted, 2]);
  for (const curve of [0, 1]) {
    const maxima = powers(curve)
      .flatMap((power, at, all) => (power > (all[at - 1] ?? 0) && power >= (all[at + 1] ?? 0) ? [{ at, power }] : []))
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
  const { report, powers, peaks } = await search(engine, curves);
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

it('lists the first 100 bad curves, counts all, and marks each in `failures`', async () => {
  const good = ordinary(6);
  const kinds = [
    good,
    ordinary(3),
    { ...good, values: good.values.with(1, Number.NaN) },
    { ...good, errors: good.errors.map(() => 1e-200) },
  ];
  // More curves than one batch takes.
  const codes = Array.from({ length: 70_000 }, (_, curve) => (curve % 7) % 4);
  const spec = { frequencies: { ...grid, count: 2 }, normalization: 'psd', method: 'direct', power: false };
  const curves = codes.map((code) => kinds[code]);
  const { report, outputs, settings } = await search(engine, curves, spec);
  const failed = codes.flatMap((code, curve) => (code > 0 ? [curve] : []));
  expect(settings.parts).toBeGreaterThan(1);
  expect(report.failedCurves).toBe(failed.length);
  expect(report.curveErrors!.map(({ curve }) => curve)).toEqual(failed.slice(0, 100));
  expect(report.edgePeaks).toHaveLength(100);
  expect([...outputs.failures.real]).toEqual(codes);
});

it('finds the period of each of many curves, up to a highest frequency', async () => {
  const truth = (curve: number) => 0.3 + curve / 200;
  const curves = Array.from({ length: 300 }, (_, curve) => ordinary(40 + (curve % 97), truth(curve)));
  const { peaks, report } = await search(engine, curves, { frequencies: { max: 2 }, power: false });
  const step = 1 / (5 * Math.max(...curves.map(({ times }) => Math.max(...times) - Math.min(...times))));
  expect(report.frequencies).toEqual({ start: step / 2, step, count: Math.floor(2 / step + 0.5) });
  for (const curve of curves.keys()) expect(Math.abs(peaks(curve)[0] - truth(curve))).toBeLessThan(2 * step);
});

it('splits the curves and the frequencies to fit, or refuses', async () => {
  const curves = Array.from({ length: 9 }, (_, curve) => ordinary(20 + curve));
  const memoryBytes = 8e5;
  const [whole, split] = [await search(engine, curves), await search(ownEngine({ memoryBytes }), curves)];
  expect(split.settings.parts).toBeGreaterThan(1);
  expect(split.settings.grid![0]).toBeLessThan(grid.count);
  expect(split.peakBytes).toBeLessThanOrEqual(memoryBytes);
  for (const curve of curves.keys())
    expect(largestDifference(split.powers(curve), whole.powers(curve))).toBeLessThan(1e-8);
  await expect(search(ownEngine({ memoryBytes: 5e4 }), curves)).rejects.toMatchObject({ code: 'out_of_memory' });
});

it('can be canceled', async () => {
  const own = ownEngine();
  const spec = { method: 'direct', power: false, frequencies: { ...grid, count: 5e6 } };
  await expect(search(own, [ordinary(20_000)], spec, { onProgress: () => own.cancel() })).rejects.toMatchObject({
    code: 'canceled',
  });
});

it('shows that it is alive while it surveys the times', async () => {
  const own = ownEngine();
  // A file of 2³⁶ zeros, which takes no disk space and minutes to read.
  const { path } = stage(makeProblem({ operation: 'adjoint', modes: [4], count: 1 })).prepare().request.inputs.nodes;
  truncateSync(path, 2 ** 37);
  const times = { path, offset: 2 ** 36, descr: '|u1', shape: [2 ** 36], fortranOrder: false };
  const fields = { normalization: 'standard', peaks: 5, precision: 'double', method: 'direct' } as const;
  const request = { frequencies: { max: 1 }, ...fields, inputs: { times, values: times }, outputs: {} };
  const job = own.run({ operation: 'periodogram', ...request }, () => own.cancel());
  await expect(job).rejects.toMatchObject({ code: 'canceled' });
});

it('counts progress within one curve', async () => {
  const shares: number[] = [];
  const onProgress = (done: number, total: number) => shares.push(done / total);
  // So little memory that the fits take several turns on any device.
  await search(ownEngine({ memoryBytes: 8e5 }), [ordinary()], { method: 'direct' }, { onProgress });
  expect(shares.some((share) => share > 0 && share < 1)).toBe(true);
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
  expect(shares.at(-1)).toBe(1);
});

it.each(['fast', 'direct'])('takes a very long curve in stretches: %s', async (method) => {
  // Copies of a curve leave its powers as they are. The last stretch holds only part of one.
  const short = ordinary(1000);
  const copied = (column: number[]) => line(new Float64Array(2_098_000).map((_, point) => column[point % 1000]));
  const arrays = { times: copied(short.times), values: copied(short.values), errors: copied(short.errors) };
  const frequencies = { start: 2.3455, step: 0.001, count: 2 };
  const { outputs } = await solve(engine, { operation: 'periodogram', frequencies, method, power: true }, arrays);
  for (const index of [0, 1]) {
    const exact = exactPower(short, { ...frequencies, index });
    expect(Math.abs(outputs.power.real[index] - exact)).toBeLessThan(1e-8);
  }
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
