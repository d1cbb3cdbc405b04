/** One curve of a periodogram: its spectrum, its window function if the job has one, and its points folded. */
import { codeOf } from '../spec/errors.js';
import type { Job } from '../spec/resources.js';
import type { Axis, Plot, Point, Series } from './figure.js';
import { foldedPlot } from './folded.js';
import { Envelope } from './reduce.js';
import { type Grid, type Rows, readRun, type Scan, type Source } from './source.js';

interface Spectrum {
  grid: Grid;
  line: Envelope;
}

interface Best {
  period: number;
  power: number;
  falseAlarm?: number;
}

/** A job outlives those of its inputs that were deleted or have expired. */
export function unlessGone(error: unknown): undefined {
  if (codeOf(error) !== 'not_found') throw error;
  return undefined;
}

async function rowsOf({ inputs: { times, offsets } = {} }: Job, curve: number, scan: Scan): Promise<Rows | undefined> {
  // A job of an earlier release does not describe its inputs.
  if (!times) return undefined;
  const [first, end] = offsets ? await readRun(scan, offsets, curve, 2) : [0, times.shape[0]];
  return { first, count: end - first };
}

async function storedSpectrum(array: { id: string }, grid: Grid, curve: number, scan: Scan): Promise<Spectrum> {
  const line = new Envelope(grid.count);
  await scan(array, curve * grid.count, grid.count, (value, index) => line.set(index, value));
  return { grid, line };
}

async function freshSpectrum(rows: Rows, source: Source): Promise<Spectrum | undefined> {
  let spectrum: Spectrum | undefined;
  const isWhole = await source.spectrum(rows, (grid) => {
    const line = new Envelope(grid.count);
    spectrum = { grid, line };
    return (power, index) => line.set(index, power);
  });
  return isWhole ? spectrum : undefined;
}

function frequencyAxis({ start, step, count }: Grid, unit = 'unit of time'): Axis {
  return { label: `frequency (cycles per ${unit === 'd' ? 'day' : unit})`, range: [start, start + step * (count - 1)] };
}

const lineOf = ({ grid, line }: Spectrum): Series => ({ style: 'line', points: line.points(grid.start, grid.step) });

async function peaksOf({ outputs: { peaks } }: Job, curve: number, scan: Scan): Promise<Point[]> {
  const [, count] = peaks.shape;
  const values = await readRun(scan, peaks, 2 * count * curve, 2 * count);
  return Array.from({ length: count }, (_, at) => ({ x: values[2 * at], y: values[2 * at + 1] })).filter(
    ({ x }) => !Number.isNaN(x),
  );
}

/** The refined period, or in a job of an earlier release the highest peak. A failed curve has neither. */
async function bestOf(
  { outputs: { periods } }: Job,
  curve: number,
  peaks: Point[],
  scan: Scan,
): Promise<Best | undefined> {
  const [period, power, falseAlarm] = periods ? await readRun(scan, periods, curve * periods.shape[1], 3) : [];
  return period > 0 ? { period, power, falseAlarm } : peaks[0] && { period: 1 / peaks[0].x, power: peaks[0].y };
}

function bestMark({ period, power, falseAlarm }: Best, unit: string | undefined): Series {
  const chance = falseAlarm === undefined ? '' : `, false-alarm probability ${Number(falseAlarm.toPrecision(2))}`;
  const name = `period ${Number(period.toPrecision(10))}${unit ? ` ${unit}` : ''}${chance}`;
  return { style: 'marks', name, points: [{ x: 1 / period, y: power }] };
}

export async function periodogramPlots(job: Job, curve: number, source: Source): Promise<Plot[]> {
  const { scan } = source;
  const { inputs = {}, outputs, report } = job;
  const { frequencies: grid = { start: 0, step: 0, count: 0 }, edgePeaks = [], curveErrors = [] } = report;
  const unit = inputs.times?.unit;
  const peaks = await peaksOf(job, curve, scan);
  const best = await bestOf(job, curve, peaks, scan);
  const rows = best && (await rowsOf(job, curve, scan).catch(unlessGone));
  const spectrum = outputs.power
    ? await storedSpectrum(outputs.power, grid, curve, scan)
    : rows && (await freshSpectrum(rows, source).catch(unlessGone));
  const x = frequencyAxis(spectrum?.grid ?? grid, unit);

  const atEdge = peaks.filter((_, peak) => edgePeaks.some((edge) => edge.curve === curve && edge.peak === peak));
  const series: Series[] = [spectrum ? lineOf(spectrum) : { style: 'stems', points: peaks }];
  if (best) series.push(bestMark(best, unit));
  if (atEdge.length > 0) series.push({ style: 'marks', name: 'peak at the edge', points: atEdge });
  const failure = curveErrors.find((error) => error.curve === curve)?.detail;
  const plots: Plot[] = [{ title: failure, x, y: { label: spectrum ? 'power' : 'power of the peaks' }, series }];

  if (outputs.windowFunction) {
    const window = await storedSpectrum(outputs.windowFunction, grid, curve, scan);
    plots.push({ x, y: { label: 'window function' }, series: [lineOf(window)] });
  }
  const folded = best && rows && (await foldedPlot(job, rows, best.period, scan).catch(unlessGone));
  return folded ? [...plots, folded] : plots;
}
