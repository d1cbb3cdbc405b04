/** Which frequencies a periodogram lists, and which times it refuses. */
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Random } from '../../bench/random.js';
import { sharedEngine } from './harness.js';
import { curveAt, ordinary, search } from './periodograms.js';

const engine = sharedEngine();
const frequenciesOf = (peaks: number[]) => peaks.filter((value, at) => at % 2 === 0 && !Number.isNaN(value));

it('gives frequencies in double precision when the values are float32', async () => {
  const curve = curveAt(300, (_, random) => 4e7 * random.uniform(), 716.358);
  const frequencies = { start: 716.358 - 1000 * 5e-9, step: 5e-9, count: 2001 };
  const { peaks, powers } = await search(engine, [curve], { frequencies }, { types: { values: '<f4' } });
  expect(peaks(0)[0]).toBeCloseTo(716.358, 9);
  expect(Math.fround(peaks(0)[1])).toBe(powers(0)[1000]);
});

describe('aliases', () => {
  /** Each has a cadence, and the place of a point in cadences. */
  const evenTimes: Record<string, [number, (point: number, random: Random) => number]> = {
    daily: [1, (point) => point],
    'Julian dates': [1, (point) => 2_450_000.37 + point],
    'a cadence of 0.1': [0.1, (point) => point],
    'a cadence of 1/48, far from 0': [1 / 48, (point) => 48 * 2_450_000 + point],
    'a cadence of 0.7 with seasons': [0.7, (point) => point + 61 * Math.floor(point / 50)],
    'no two neighbours': [1, (point) => Math.floor(2.5 * point)],
    'a few of the days, unsorted and repeated': [1, (_, random) => random.below(900)],
    'pairs of exposures': [1, (point) => Math.floor(point / 2) + (point % 2) / 1000],
    'five printed decimals': [1 / 3, (point) => 3 * Number((point / 3).toFixed(5))],
    'slight jitter': [1, (point, random) => point + 0.002 * random.uniform()],
    'one late reading': [1, (point) => (point === 77 ? 77.3 : point)],
  };

  it.each(Object.entries(evenTimes))('do not lead or fill the list: %s', async (_, [cadence, place]) => {
    const curve = curveAt(400, (point, random) => cadence * place(point, random), 0.1 / cadence);
    const upTo = (max: number) => search(engine, [curve], { frequencies: { max: max / cadence } });
    const [wide, narrow] = [await upTo(24), await upTo(0.5)];
    expect(wide.peaks(0)[0] * cadence).toBeCloseTo(0.1, 3);
    expect(frequenciesOf(wide.peaks(0))).toEqual(frequenciesOf(narrow.peaks(0)));
  });

  it.each([{ method: 'direct' }, { tolerance: 0.01 }, { normalization: 'model' }, { normalization: 'psd' }])(
    'are left out with %j',
    async (spec) => {
      const curves = [evenTimes.daily, evenTimes['one late reading']].map(([, place]) => curveAt(200, place, 0.1));
      const { peaks } = await search(engine, curves, { frequencies: { max: 9 }, ...spec });
      for (const curve of curves.keys()) {
        expect(peaks(curve)[0]).toBeCloseTo(0.1, 2);
        expect(frequenciesOf(peaks(curve)).filter((each) => Math.abs((each % 1) - 0.1) < 0.002)).toHaveLength(1);
      }
    },
  );

  it('are left out for float32 times, whose cadence is rounded', async () => {
    const curve = curveAt(400, (point) => Math.fround(point / 10), 1);
    const { peaks } = await search(engine, [curve], { frequencies: { max: 240 } }, { types: { times: '<f4' } });
    expect(peaks(0)[0]).toBeCloseTo(1, 2);
    expect(Math.max(...frequenciesOf(peaks(0)))).toBeLessThan(5);
  });

  it('give way to the lowest one on the grid, wherever the grid and the peak lie', () => {
    const between = (least: number, most: number) => fc.nat(1e6).map((part) => least + ((most - least) * part) / 1e6);
    const drawn = fc.record({ cadence: between(0.01, 30), signal: between(0.02, 0.5), start: between(0, 3) });
    const check = async ({ cadence, signal, start }: { cadence: number; signal: number; start: number }) => {
      const step = 1 / 500;
      const aliases = [0, 1, 2, 3, 4].flatMap((whole) => [whole + signal, whole + 1 - signal]);
      // A peak that the grid's start cuts through is an edge peak.
      fc.pre(aliases.every((alias) => Math.abs(alias - start) > 6 * step));
      const curve = curveAt(100, (point) => 1e4 + cadence * point, signal / cadence);
      const frequencies = { start: start / cadence, step: step / cadence, count: 3000 };
      const listed = frequenciesOf((await search(engine, [curve], { frequencies })).peaks(0));
      const lowest = aliases.find((alias) => alias > start)!;
      expect(Math.abs(listed[0] * cadence - lowest)).toBeLessThan(3 * step);
      expect(Math.max(...listed) * cadence).toBeLessThan(start + 1);
    };
    return fc.assert(fc.asyncProperty(drawn, check), { seed: 1, numRuns: 150 });
  });

  it('stay where a coarse grid misses the lowest one', async () => {
    const curve = curveAt(400, (point) => point, 0.1);
    const { peaks } = await search(engine, [curve], { frequencies: { start: 0.011, step: 0.033, count: 60 } });
    expect(peaks(0)[0]).toBeCloseTo(1.1, 9);
  });

  it.each([
    ['at random', (_: number, random: Random) => 400 * random.uniform()],
    ['nightly within an hour', (point: number, random: Random) => point + random.uniform() / 24],
    ['at two cadences', (point: number) => (point < 200 ? point : point * 1.0137)],
  ])('do not displace a true high frequency of times %s', async (_, time) => {
    const { peaks } = await search(engine, [curveAt(400, time, 17.1)], { frequencies: { max: 24 } });
    expect(peaks(0)[0]).toBeCloseTo(17.1, 2);
  });

  it('keep a true peak that the grid samples badly, if the data tell it from the lowest', async () => {
    const curve = curveAt(400, (point, random) => point + random.uniform() / 24, 2.1);
    const frequencies = { start: 0.1 - 100 * (2 / 4000.5), step: 2 / 4000.5, count: 6000 };
    const listed = frequenciesOf((await search(engine, [curve], { frequencies })).peaks(0));
    expect(listed).toContainEqual(expect.closeTo(2.1, 3));
  });
});

it.each(['fast', 'direct'])('lists a maximum at either end of the grid, and says so: %s', async (method) => {
  const frequencies = { start: 1, step: 0.001, count: 1001 };
  const curves = [ordinary(80, 0.9995), ordinary(80, 1.5), ordinary(80, 2.0005)];
  const { peaks, powers, report } = await search(engine, curves, { frequencies, method, peaks: 1 });
  expect([peaks(0), peaks(2)]).toEqual([
    [1, powers(0)[0]],
    [2, powers(2)[1000]],
  ]);
  expect(report.edgePeaks).toEqual([
    { curve: 0, peak: 0 },
    { curve: 2, peak: 0 },
  ]);
});

describe('the rounding of times', () => {
  const errorsOf = async (times: string, time: (point: number, random: Random) => number, highest: number) => {
    const frequencies = { start: highest / 10, step: highest / 10, count: 10 };
    const curve = curveAt(300, time, highest / 7);
    return (await search(engine, [curve], { frequencies }, { types: { times } })).report.curveErrors;
  };
  const within = (first: number, span: number) => (_: number, random: Random) => first + span * random.uniform();

  it.each([
    ['<f4', within(2_450_000, 200), 24, /float32 rounds times near 2450\d+ to steps of 0.25.* above 0.2.*as float64/],
    ['>f4', within(2_450_000, 200), 1, /float32/],
    ['<f4', within(2_450_000, 0.1), 24, /float32/],
    ['<f4', (point: number) => 2_450_000 + point / 48, 2, /float32/],
    ['<f4', within(-1.7e9, 1e5), 0.01, /float32/],
    ['<f2', within(1, 500), 1, /float16/],
    ['<i8', within(1.7e18, 1e9), 1e-3, /subtract the first time from these integers/],
    ['<f8', within(1.7e9, 1), 1e6, /float64 .* subtract an epoch/],
  ])('fails a curve whose phases it spoils: %s, case %#', async (type, time, highest, detail) => {
    expect(await errorsOf(type, time, highest)).toEqual([
      { curve: 0, code: 'invalid_input', detail: expect.stringMatching(detail) },
    ]);
  });

  it.each([
    ['<f4', (point: number) => point, 24],
    ['<f4', (point: number) => 1e5 + point, 24],
    ['<f4', (point: number) => 16_000_000 + point, 0.5],
    ['<f4', (point: number) => 2_450_000.5 + point + Math.floor(point / 7), 0.5],
    ['<f4', within(0, 200), 24],
    ['<f4', within(2_450_000, 2000), 0.1],
    ['<f2', (point: number) => 1000 + point, 0.5],
    ['<i4', (point: number) => 1_700_000_000 + point ** 2, 24],
    ['<i8', within(1.7e18, 1e12), 1e-6],
    ['<f8', within(2_450_000, 200), 1e4],
  ])('passes times that are exact or fine enough: %s, case %#', async (type, time, highest) => {
    expect(await errorsOf(type, time, highest)).toEqual([]);
  });
});
