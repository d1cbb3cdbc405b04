/** What each kind of result shows, before it is drawn. */
import { describe, expect, test } from 'vitest';
import { figureOf } from '../../src/picture/job.js';
import { ServiceError } from '../../src/spec/errors.js';

const listOf = (length: number, item: (index: number) => number) => Array.from({ length }, (_, index) => item(index));
const arrayOf = (shape: number[], values: ArrayLike<number>, origin = {}) => ({ id: 'id', shape, values, ...origin });

/** Each array of these jobs holds its own values. One without has expired. */
async function scan({ values }, first, count, visit) {
  if (!values) throw new ServiceError('not_found', 'There is no array');
  for (let index = 0; index < count; index++) visit(values[first + index], index);
}

function figure(job: object, request = {}, spectrum = async (_rows, _visitorOf) => false): Promise<any> {
  const idOf = async (curve: number) => ['α', 'β'][curve];
  return figureOf({ spec: { operation: 'any' }, settings: {}, report: {}, ...job }, request, { scan, idOf, spectrum });
}

test('a line of a million values keeps its one narrow peak, in its place', async () => {
  const values = new Float64Array(1e6).fill(1).fill(7, 654_321, 654_322);
  const job = { settings: { modes: [1e6], period: [10] }, outputs: { coefficients: arrayOf([1e6], values) } };
  const [{ points }] = (await figure(job)).plots[0].series;
  expect(points.length).toBeLessThanOrEqual(2000);
  expect(points.filter(({ y }) => y > 1)).toEqual([{ x: expect.closeTo(15_432.1, 6), y: 7 }]);
});

test('a large image keeps its one bright pixel', async () => {
  const values = new Float32Array(2000 * 1000).fill(3, 1999 * 1000, 1999 * 1000 + 1);
  const { image } = await figure({
    settings: { modes: [2000, 1000] },
    outputs: { coefficients: arrayOf([2000, 1000], values) },
  });
  expect(image.cells.values.indexOf(3)).toBe((image.cells.rows - 1) * image.cells.columns);
  expect(image).toMatchObject({ aspect: 0.5, scale: { range: [0, 3] }, y: { range: [999.5, -1000.5] } });
});

test.each([
  ['centered', { item: 1 }, 12 + 4],
  ['centered', { slice: 2 }, 8],
  ['fft', {}, 3],
  ['fft', { item: 1, slice: 0 }, 12 + 8 + 3],
])('of %s volumes, %j starts with element %i', async (modeOrder, part, first) => {
  const coefficients = arrayOf([2, 3, 2, 2], listOf(24, Number));
  const { image } = await figure({ settings: { modes: [3, 2, 2], modeOrder }, outputs: { coefficients } }, part);
  expect(image.cells.values[0]).toBe(first);
});

test("an item of samples is one coil's, of one frame", async () => {
  const job = {
    settings: { perItem: true },
    inputs: { nodes: arrayOf([2, 4, 2], []) },
    outputs: { samples: arrayOf([2, 3, 4], listOf(24, Number)) },
  };
  const { title, plots } = await figure(job, { item: 5 });
  expect([title, plots[0].series[0].points.map(({ y }) => y)]).toEqual(['any · item 5 of 0–5', [20, 21, 22, 23]]);
  await expect(figure(job, { item: 6 })).rejects.toThrow('item: expected 0 to 5');
});

test('the sky has east on the left and north at the top, in flux per beam', async () => {
  const arcmin = Math.PI / 180 / 60;
  const settings = { modes: [6, 4], pixelSize: [arcmin, arcmin], center: [10 * arcmin, 0] };
  const outputs = { image: arrayOf([6, 4], new Float64Array(24).fill(-2, 0, 1).fill(8, 23)) };
  const { image } = await figure({ settings, outputs, report: { weightSums: [4] } });
  expect([image.cells.values[0], image.cells.values[23], image.scale.range]).toEqual([2, -0.5, [-0.5, 2]]);
  expect(image.x).toEqual({
    label: expect.stringContaining('(arcmin)'),
    range: [expect.closeTo(12.5), expect.closeTo(6.5)],
  });
});

test('the last residuals of a long run stand at their own steps', async () => {
  const report = { residuals: [0.1, 0.01], steps: 2500 };
  expect((await figure({ report }, { view: 'residuals' })).plots[0].series[0].points).toEqual([
    { x: 2499, y: 0.1 },
    { x: 2500, y: 0.01 },
  ]);
});

describe('a periodogram', () => {
  const grid = { start: 0.1, step: 0.1, count: 10 };
  const inputs = {
    times: arrayOf([6], [0, 1, 10, 10.5, 13, 15.5], { unit: 'd' }),
    values: arrayOf([6], [0, 0, 11, 21, 13, 27], { columns: ['mag'] }),
    offsets: arrayOf([3], [0, 2, 6]),
    bands: arrayOf([6], [0, 0, 0, 1, 0, 1], { labels: ['g', 'r'] }),
  };
  const peaks = arrayOf([2, 2, 2], [NaN, NaN, NaN, NaN, 0.5, 0.9, 1, 0.4]);
  const job = {
    inputs,
    outputs: { peaks, periods: arrayOf([2, 4], [NaN, NaN, NaN, 2, 2, 0.95, 1e-3, 4]) },
    report: { frequencies: grid, edgePeaks: [{ curve: 1, peak: 1 }], curveErrors: [{ curve: 0, detail: 'too few' }] },
  };

  test('shows any one curve: its spectrum, computed anew, and each band folded about its mean', async () => {
    const { title, plots } = await figure(job, { item: 1 }, async (rows, visitorOf) => {
      expect(rows).toEqual({ first: 2, count: 4 });
      listOf(10, (index) => index / 10).forEach(visitorOf(grid));
      return true;
    });
    expect(title).toBe('any · β · curve 1 of 0–1');
    expect(plots[0].x.label).toBe('frequency (cycles per day)');
    expect(plots[0].series).toMatchObject([
      { style: 'line', points: { length: 10 } },
      { name: 'period 2 d, false-alarm probability 0.001', points: [{ x: 0.5, y: 0.95 }] },
      { name: 'peak at the edge', points: [{ x: 1, y: 0.4 }] },
    ]);
    expect(plots[1].y.reversed).toBe(true);
    expect(plots[1].series).toMatchObject([
      {
        name: 'g',
        points: [
          { x: 0, y: -1 },
          { x: 0.5, y: 1 },
        ],
      },
      {
        name: 'r',
        points: [
          { x: 0.25, y: -3 },
          { x: 0.75, y: 3 },
        ],
      },
    ]);
  });

  test('says why a curve failed', async () => {
    expect((await figure(job)).plots).toMatchObject([{ title: 'too few' }]);
  });

  test.each([
    ['whose inputs have expired', { ...job, inputs: { ...inputs, times: { id: 'gone' } } }],
    ['of format 1', { outputs: { peaks }, report: { frequencies: grid } }],
  ])('%s still shows its peaks', async (_, earlier) => {
    const { plots } = await figure(earlier, { item: 1 });
    expect(plots).toHaveLength(1);
    expect(plots[0].series[0]).toEqual({
      style: 'stems',
      points: [
        { x: 0.5, y: 0.9 },
        { x: 1, y: 0.4 },
      ],
    });
  });

  test('of evenly spaced times is thinned to all phases, though the stride is the period', async () => {
    const times = arrayOf([1e5], listOf(1e5, Number));
    const outputs = { peaks: arrayOf([1, 1, 2], [0.1, 1]) };
    const { plots } = await figure({ inputs: { times, values: times }, outputs, report: { frequencies: grid } });
    const [{ points }] = plots[1].series;
    expect(points.length).toBe(10_000);
    expect(new Set(points.map(({ x }) => Math.round(10 * x))).size).toBe(10);
  });
});
