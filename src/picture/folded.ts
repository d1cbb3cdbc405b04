/** A curve's values against the phase of a period. */
import type { Job } from '../spec/resources.js';
import type { Plot, Point, Series } from './figure.js';
import type { Rows, Scan } from './source.js';

const mostPoints = 10_000;
const mostNamedBands = 7;
const goldenRatio = (1 + Math.sqrt(5)) / 2;

/** One point of each run of neighbours, and not always its first: an even stride could keep step with the period. */
async function thinned(array: { id: string }, { first, count }: Rows, scan: Scan): Promise<number[]> {
  const runLength = Math.ceil(count / mostPoints);
  const kept: number[] = [];
  let next = 0;
  await scan(array, first, count, (value, index) => {
    if (index !== next) return;
    const run = kept.push(value);
    next = Math.floor((run + ((run * goldenRatio) % 1)) * runLength);
  });
  return kept;
}

function lessMean(points: Point[]): Point[] {
  const mean = points.reduce((sum, { y }) => sum + y, 0) / points.length;
  return points.map(({ x, y }) => ({ x, y: y - mean }));
}

/** Each band has a mean of its own in the fit, so the bands are shown about their means. */
function bandSeries(bands: Map<number, Point[]>, labels: string[] = []): Series[] {
  const series = [...bands]
    .toSorted(([a], [b]) => a - b)
    .map(
      ([band, points]): Series => ({ style: 'dots', name: labels[band] ?? `band ${band}`, points: lessMean(points) }),
    );
  return series.length > mostNamedBands ? [{ style: 'dots', points: series.flatMap(({ points }) => points) }] : series;
}

export async function foldedPlot({ inputs = {} }: Job, rows: Rows, period: number, scan: Scan): Promise<Plot> {
  const times = await thinned(inputs.times, rows, scan);
  const values = await thinned(inputs.values, rows, scan);
  const codes = inputs.bands ? await thinned(inputs.bands, rows, scan) : [];
  const bands = new Map<number, Point[]>();
  for (const [index, time] of times.entries()) {
    const [cycles, band] = [(time - times[0]) / period, codes[index] ?? 0];
    const points = bands.get(band) ?? [];
    points.push({ x: cycles - Math.floor(cycles), y: values[index] });
    bands.set(band, points);
  }
  const [column = 'value'] = inputs.values.columns ?? [];
  const name = /^\d+$/.test(column) ? `column ${column}` : column;
  const isMixed = bands.size > 1;
  return {
    title: times.length < rows.count ? `${times.length} of ${rows.count} points` : undefined,
    x: { label: `phase, from the time ${Number(times[0].toPrecision(13))}`, range: [0, 1] },
    y: { label: isMixed ? `${name}, less its band's mean` : name, reversed: /mag/i.test(name) },
    series: isMixed ? bandSeries(bands, inputs.bands.labels) : [{ style: 'dots', points: [...bands.values()][0] }],
  };
}
