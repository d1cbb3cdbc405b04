/** What the command line prints and saves of a periodogram. */

import { peakColumns, peakRows } from '../../formats/periodogram-csv.js';
import type { PeriodRow } from '../../periods/schema.js';
import type { Job } from '../../spec/resources.js';
import { UsageError } from './exit.js';
import { valuesOf } from './outputs.js';
import { type CurveNames, formatTable, namedCurves, showsPeaks } from './report.js';
import type { Session } from './session.js';

/** Which output `--out` is to get. */
export interface OutputFlags {
  periods?: boolean;
  /** A count where a job is submitted, and a switch where it is fetched. */
  peaks?: number | boolean;
  power?: boolean;
  windowFunction?: boolean;
}

const shownPeaks = 50;
const shownOfSaved = 20;
const rowsPerPage = 10_000;
/** Enough to tell the steps of a pulsar search apart. */
const frequencyDigits = 13;
const powerDigits = 9;

const curveCount = ({ outputs }: Job): number => outputs.peaks.shape[0];

export function chosenOutput(flags: OutputFlags): string | undefined {
  const chosen = (['periods', 'power', 'windowFunction'] as const).filter((name) => flags[name]);
  if (chosen.length > 1) throw new UsageError('--out takes one of --periods, --power and --window-function');
  return chosen[0] ?? (flags.peaks ? 'peaks' : undefined);
}

/** Peaks carry no ids, so they are of little use for a survey's table. */
export function defaultOutput({ spec }: Job): string {
  return 'ids' in (spec.inputs ?? {}) ? 'periods' : 'peaks';
}

async function* periodPages({ client, signal }: Session, job: Job, most = curveCount(job)): AsyncIterable<PeriodRow[]> {
  // A job of an earlier release has only its peaks.
  if (!job.outputs.periods) return;
  for (let offset = 0; offset < most; offset += rowsPerPage) {
    yield (await client.periods(job, { offset, limit: Math.min(rowsPerPage, most - offset), signal })).periods;
  }
}

/** Where there are no ids, a curve's id is its index. */
export async function findCurve(session: Session, job: Job, id: string): Promise<number> {
  let example: string | undefined;
  for await (const rows of periodPages(session, job)) {
    const found = rows.find((row) => row.id === id);
    if (found) return found.curve;
    example ??= rows[0].id;
  }
  throw new UsageError(`--curve: no curve has the id ${JSON.stringify(id)}; the first is ${JSON.stringify(example)}`);
}

/** The ids of the curves that the report speaks of. */
export async function curveNames({ client, signal }: Session, job: Job): Promise<CurveNames> {
  const names = new Map<number, string>();
  if (defaultOutput(job) !== 'periods') return names;
  for (const curve of namedCurves(job)) {
    names.set(curve, (await client.periods(job, { offset: curve, limit: 1, signal })).periods[0].id);
  }
  return names;
}

async function peaksOf(session: Session, job: Job): Promise<number[][]> {
  return [...peakRows(valuesOf(await session.client.download(job.outputs.peaks, session)))];
}

export async function tablesAsJson(session: Session, job: Job): Promise<object> {
  const peaks = (await peaksOf(session, job)).map((row) =>
    Object.fromEntries(row.map((value, at) => [peakColumns[at], value])),
  );
  const periods: PeriodRow[] = [];
  for await (const rows of periodPages(session, job)) periods.push(...rows);
  return { peaks, periods };
}

function describePeaks(rows: number[][]): string {
  const cells = rows
    .slice(0, shownPeaks)
    .map(([curve, frequency, period, power]) => [
      String(curve),
      frequency.toPrecision(frequencyDigits),
      period.toPrecision(frequencyDigits),
      power.toPrecision(powerDigits),
    ]);
  const more = rows.length > shownPeaks ? `\nand ${rows.length - shownPeaks} more; --out and --json have them all` : '';
  return formatTable([peakColumns, ...cells]) + more;
}

function periodCells({ id, period, power, falseAlarm, points }: PeriodRow): string[] {
  const numbers = [period?.toPrecision(frequencyDigits), power?.toPrecision(powerDigits), falseAlarm?.toExponential(2)];
  return [id, ...numbers.map((text) => text ?? '-'), String(points)];
}

/** Any peaks, and then a row for each curve, unless a file has them all. */
export async function printTables(session: Session, job: Job, saved: string | undefined): Promise<void> {
  const curves = curveCount(job);
  if (showsPeaks(job)) {
    const peaks = await peaksOf(session, job);
    if (peaks.length > 0) session.print(`\nHighest peaks:\n${describePeaks(peaks)}`);
  }
  const unit = job.inputs?.times?.unit;
  const header = ['id', unit ? `period (${unit})` : 'period', 'power', 'false alarm', 'points'];
  const shown = saved === 'periods' ? Math.min(curves, shownOfSaved) : curves;
  for await (const rows of periodPages(session, job, shown)) {
    session.print(`\nBest periods, refined:\n${formatTable([header, ...rows.map(periodCells)])}`);
  }
  if (shown < curves) session.print(`and ${curves - shown} more in the file`);
}
