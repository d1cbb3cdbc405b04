/** The best period of each curve, its false-alarm probability, and the grids that ranges give. */
import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { type Curve, exactPower } from './exact-fit.js';
import { sharedEngine } from './harness.js';
import { describeScreening } from './periodogram-screening.js';
import { curveAt, grid, inBands, nightly, ordinary, search } from './periodograms.js';
import { line, solve } from './solvers.js';

const engine = sharedEngine();
const spanOf = ({ times }: Curve) => Math.max(...times) - Math.min(...times);

function withoutNoise(curve: Curve, shape: (phase: number) => number, frequency: number): Curve {
  return { ...curve, values: curve.times.map((time) => shape(2 * Math.PI * frequency * time)) };
}

describeScreening();

describe('the refined period', () => {
  it.each([{}, { power: false }, { method: 'direct' }, { tolerance: 0.1 }, { peaks: 0 }])(
    'is exact for a pure sinusoid: %j',
    async (spec) => {
      const { best } = await search(engine, [withoutNoise(ordinary(), Math.sin, 2.345_678_9)], spec);
      expect(1 / best(0).period).toBeCloseTo(2.345_678_9, 7);
      expect(best(0)).toMatchObject({ power: expect.closeTo(1, 8), falseAlarm: expect.closeTo(0, 50), points: 30 });
    },
  );

  it.each([1, 3])('is the top of the exact fit of %d harmonics', async (harmonics) => {
    const curve = inBands(nightly(40), (point) => point % 2);
    const { best, peaks } = await search(engine, [curve], { harmonics });
    const { period, power } = best(0);
    expect(power).toBeGreaterThan(peaks(0)[1]);
    expect(power).toBeCloseTo(exactPower(curve, 1 / period, harmonics), 8);
    for (const side of [-1, 1])
      expect(exactPower(curve, 1 / period + side * 1e-4 * grid.step, harmonics)).toBeLessThan(power);
  });

  it('belongs to the highest top, though the grid ranks it second', async () => {
    const [onGrid, between] = [grid.start + 1000 * grid.step, grid.start + 3000.5 * grid.step];
    const curve = curveAt(4000, (point, random) => (point + random.uniform()) / 20);
    curve.errors.fill(1);
    curve.values = curve.times.map(
      (time) => Math.sin(2 * Math.PI * onGrid * time) + 1.01 * Math.sin(2 * Math.PI * between * time),
    );
    const [plain, refined] = [
      await search(engine, [curve], { peaks: 1 }),
      await search(engine, [curve], { peaks: 2, refine: true }),
    ];
    expect(plain.peaks(0)[0]).toBeCloseTo(onGrid, 12);
    expect(1 / plain.best(0).period).toBeCloseTo(between, 4);
    expect(refined.peaks(0).slice(0, 3)).toEqual([
      expect.closeTo(1 / plain.best(0).period, 8),
      expect.closeTo(plain.best(0).power, 8),
      expect.closeTo(onGrid, 4),
    ]);
  });

  it('stays within the grid, and is no edge peak once it has left the edge', async () => {
    const frequencies = { start: 1, step: 0.001, count: 1001 };
    const curves = [0.9995, 1.0003, 2.0005].map((frequency) => withoutNoise(ordinary(80), Math.sin, frequency));
    const { best, report } = await search(engine, curves, { frequencies, refine: true, peaks: 1 });
    expect([0, 1, 2].map((curve) => 1 / best(curve).period)).toEqual([1, expect.closeTo(1.0003, 7), 2]);
    expect(report.edgePeaks!.map(({ curve }) => curve)).toEqual([0, 2]);
  });

  it('is that of an eclipse with harmonics, where one sinusoid finds half of it', async () => {
    const curve = withoutNoise(ordinary(300), (phase) => Math.cos(2 * phase) + 0.3 * Math.cos(phase), 1.2345);
    const found = async (harmonics: number) => 1 / (await search(engine, [curve], { harmonics })).best(0).period;
    expect([await found(1), await found(2)]).toEqual([expect.closeTo(2.469, 3), expect.closeTo(1.2345, 7)]);
  });

  it('has its power in the normalization, and a false-alarm probability that is the same in all', async () => {
    const { power, falseAlarm } = (await search(engine, [ordinary(8)])).best(0);
    const model = (await search(engine, [ordinary(8)], { normalization: 'model' })).best(0);
    expect(model.power / (1 + model.power)).toBeCloseTo(power, 8);
    expect(model.falseAlarm).toBeCloseTo(falseAlarm, 6);
  });
});

it.each([
  { harmonics: 1, bands: 1 },
  { harmonics: 1, bands: 10 },
  { harmonics: 3, bands: 1 },
  { harmonics: 3, bands: 4 },
])('gives noise a false-alarm probability below 5%% one time in twenty: %j', async ({ harmonics, bands }) => {
  const random = new Random(harmonics, bands);
  const base = inBands(ordinary(60), (point) => point % bands);
  const curves = Array.from({ length: 4000 }, () => ({
    ...base,
    values: base.errors.map((error) => error * random.normal()),
  }));
  const { best } = await search(engine, curves, { frequencies: { max: 0.5 }, harmonics, peaks: 0 });
  // Three standard deviations of the count are a fifth of it.
  const alarms = curves.filter((_, curve) => best(curve).falseAlarm < 0.05).length;
  expect(alarms).toBeGreaterThan(160);
  expect(alarms).toBeLessThan(240);
});

describe('a range', () => {
  const span = spanOf(ordinary());

  it.each([
    [{ max: 3, min: 2 }, 1, 2, 5],
    [{ max: 3, min: 0, samplesPerPeak: 12.5 }, 1, 0, 12.5],
    [{ minPeriod: 1 / 3, maxPeriod: 0.5 }, 1, 2, 5],
    [{ minPeriod: 1 / 3 }, 3, 0.1 / span, 5],
    [{ max: 3, min: 2 }, 6, 2, 11],
  ])('becomes a grid: %j with %d harmonics', async (frequencies, harmonics, start, samples) => {
    const { report, best } = await search(engine, [ordinary()], { frequencies, harmonics });
    const grid = report.frequencies!;
    expect(grid).toMatchObject({ start: expect.closeTo(start, 14), step: expect.closeTo(1 / (samples * span), 14) });
    expect(Math.abs(grid.start + (grid.count - 1) * grid.step - 3)).toBeLessThan(grid.step);
    expect(best(0).power).toBeGreaterThan(0.9);
  });

  it.each([
    [{ frequencies: { max: 1, min: 1 } }, 'frequencies.min: expected less than max, 1, got 1'],
    [{ frequencies: { minPeriod: 2, maxPeriod: 1 } }, 'frequencies.maxPeriod: expected more than minPeriod, 2, got 1'],
    [{ frequencies: { minPeriod: 1e-9 } }, /frequencies.minPeriod: expected from 1 to \d+ frequencies, .* spans 1\d\d/],
    [{ frequencies: { maxPeriod: 5 } }, 'frequencies.minPeriod: is required'],
    [{ frequencies: { max: 1, perCurve: true }, power: true }, 'frequencies.perCurve: cannot go with'],
  ])('is refused: %j', (spec, message) => expect(search(engine, [ordinary()], spec)).rejects.toThrow(message));

  const ofSpan = (span: number, time = (_: number, random: Random) => random.uniform()) =>
    curveAt(40, (point, random) => span * time(point, random));

  it('gives each curve the result that it has alone, with `perCurve`', async () => {
    // Evenly spaced times take the whole spectra on either back end.
    const even = (span: number) => ofSpan(span, (point) => point / 39);
    const curves = [ofSpan(300), even(37), ofSpan(3), ordinary(0), even(39), ofSpan(41), even(100)];
    const together = await search(engine, curves, { frequencies: { max: 3, perCurve: true } });
    expect(together.report).toMatchObject({ perCurve: true, failedCurves: 1 });
    for (const curve of [0, 1, 2, 4, 5, 6]) {
      const alone = await search(engine, [curves[curve]], { frequencies: { max: 3 } });
      expect(together.peaks(curve)).toEqual(alone.peaks(0).map((value) => expect.closeTo(value, 8)));
      expect(together.best(curve).period).toBeCloseTo(alone.best(0).period, 6);
      if (curve === 0) expect(together.report.frequencies).toEqual(alone.report.frequencies);
    }
  });

  it('keeps one grid while that costs little', async () => {
    const { report, peaks } = await search(engine, [ofSpan(10), ofSpan(20), ofSpan(2000)], { frequencies: { max: 3 } });
    const { start, step } = report.frequencies!;
    expect(report.perCurve).toBeUndefined();
    expect((peaks(0)[0] - start) / step).toBeCloseTo(Math.round((peaks(0)[0] - start) / step), 6);
  });

  it.each([
    ['slow', 1e5, []],
    ['fail', 1e12, [expect.stringMatching(/frequencies.max: expected from 1 to .* since the curve spans 1e\+12/)]],
  ])('does not let one wild time %s the other curves', async (_, time, details) => {
    const curves = Array.from({ length: 100 }, (_, curve) => ofSpan(100 + curve));
    curves[7].times[0] = time;
    const { report, best } = await search(engine, curves, { frequencies: { max: 3 } });
    expect(report.perCurve).toBe(true);
    expect(report.curveErrors!.map(({ detail }) => detail)).toEqual(details);
    for (const curve of [0, 8, 99]) expect(1 / best(curve).period).toBeCloseTo(2.3455, 2);
  });
});

it('takes more than a million curves', async () => {
  const { times, values } = ordinary();
  const curves = 1_000_001;
  const offsets = { ...line(new Float64Array(curves + 1).with(curves, 30)), descr: '|u1' };
  const spec = { operation: 'periodogram', frequencies: grid, peaks: 0 };
  const { outputs, report } = await solve(engine, spec, { times: line(times), values: line(values), offsets });
  expect(report.failedCurves).toBe(curves - 1);
  expect(1 / outputs.periods.real[4 * (curves - 1)]).toBeCloseTo(2.3455, 2);
});

it.each([
  [{ shape: [1], descr: '<i8' }, true],
  [{ shape: [1, 12], descr: '|u1' }, true],
  [{ shape: [2], descr: '<i8' }, false],
  [{ shape: [1], descr: '<f8' }, false],
  [{ shape: [1, 1025], descr: '|u1' }, false],
])('takes ids of one integer or one text for each curve: %j', async (layout, isTaken) => {
  const { times, values } = ordinary();
  const ids = { ...layout, real: new Float64Array(layout.shape.reduce((a, b) => a * b)) };
  const job = solve(
    engine,
    { operation: 'periodogram', frequencies: grid },
    { times: line(times), values: line(values), ids },
  );
  expect(
    await job.then(
      () => 'taken',
      (error) => error.code,
    ),
  ).toBe(isTaken ? 'taken' : 'shape_mismatch');
});
