/** A job, for people to read. */
import { fellShort } from '../../client/outcome.js';
import { describeReading } from '../../periods/reading.js';
import { formatShape } from '../../spec/dtype.js';
import { maxReportedCurves } from '../../spec/limits.js';
import type { Job } from '../../spec/resources.js';

const shownCurves = 10;

/** Curves' ids, by their index. */
export type CurveNames = ReadonlyMap<number, string>;

/** Text from a user's file must not steer the terminal. */
const printable = (text: string): string => text.replace(/\p{Cc}/gu, '\uFFFD');

const nameOf = (curve: number, names?: CurveNames): string => printable(`curve ${names?.get(curve) ?? curve}`);

/** Of many curves, only the best periods are printed, unless peaks were asked for. */
export function showsPeaks({ spec, outputs }: Job): boolean {
  return !outputs.periods || outputs.periods.shape[0] === 1 || 'peaks' in spec;
}

function shownEdgePeaks(job: Job): { curve: number; peak: number }[] {
  return (job.report.edgePeaks ?? []).filter(({ peak }) => peak === 0 || showsPeaks(job));
}

/** The curves that the lines below speak of. */
export function namedCurves(job: Job): Set<number> {
  return new Set(
    [shownEdgePeaks(job), job.report.curveErrors ?? []].flatMap((list) =>
      list.slice(0, shownCurves).map(({ curve }) => curve),
    ),
  );
}

export function formatTable(cells: string[][], alignRight = true): string {
  const rows = cells.map((row) => row.map(printable));
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, row[column].length), 0));
  const pad = (cell: string, column: number): string =>
    alignRight ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** In the unit that the worker's MILLI_SEC chose. */
export function formatTime(ms: number, { settings }: Job): string {
  const inSeconds = (settings?.options as { MILLI_SEC?: boolean } | undefined)?.MILLI_SEC === false;
  return inSeconds ? `${(ms / 1000).toFixed(5)} s` : `${ms.toFixed(2)} ms`;
}

function stepLines(job: Job): string[] {
  const { residuals, steps, converged } = job.report;
  if (!residuals) return [];
  const residual = (residuals.at(-1) ?? 0).toExponential(2);
  const ending = converged ? 'converged' : fellShort(job) ? 'not converged' : 'stopped';
  return [`${ending} after ${steps ?? residuals.length} steps: residual ${residual}`];
}

function objectiveLines({ report }: Job): string[] {
  const objective = report.objectives?.at(-1);
  return objective === undefined ? [] : [`objective: ${objective.toExponential(6)}`];
}

function radioLines({ report, settings }: Job): string[] {
  const { longBaselines, pixelsBeyondHorizon } = report;
  const fate = settings?.longBaselines === 'omit' ? 'left out' : 'kept, and aliased';
  return [
    ...(longBaselines ? [`visibilities too long for the pixel size: ${longBaselines}, ${fate}`] : []),
    ...(pixelsBeyondHorizon ? [`pixels beyond the horizon: ${pixelsBeyondHorizon}, which count as 0`] : []),
  ];
}

function edgePeakLines(job: Job, names?: CurveNames): string[] {
  const edgePeaks = shownEdgePeaks(job);
  const lines = edgePeaks.slice(0, shownCurves).map(({ curve, peak }) => {
    const which = peak === 0 ? 'the highest peak' : `peak ${peak + 1} from the top`;
    return `${nameOf(curve, names)}: ${which} is at the edge of the grid, and the power may rise beyond it`;
  });
  const more = edgePeaks.length - lines.length;
  const isCut = (job.report.edgePeaks?.length ?? 0) >= maxReportedCurves;
  return more > 0 ? [...lines, `and ${isCut ? 'at least ' : ''}${more} more peaks at the edge`] : lines;
}

function reportLines(job: Job, names?: CurveNames): string[] {
  const { measuredError, failedCurves } = job.report;
  return [
    ...(measuredError === undefined ? [] : [`measured error: ${measuredError.toExponential(2)}`]),
    ...stepLines(job),
    ...objectiveLines(job),
    ...radioLines(job),
    ...(failedCurves ? [`failed curves: ${failedCurves}`] : []),
    ...edgePeakLines(job, names),
  ];
}

/** The files that its inputs came from, each once. */
export function inputNames({ inputs = {} }: Job): string {
  return [...new Set(Object.values(inputs).flatMap(({ name }) => name ?? []))].join(', ');
}

/** `files` says where outputs were saved. */
export function describeJob(
  job: Job,
  { names, files = {} }: { names?: CurveNames; files?: Record<string, string> } = {},
): string {
  const { id, status, spec, device, outputs, timings, error } = job;
  const steps = Object.entries(timings).map(([step, ms]) => [step, formatTime(ms, job)]);
  return [
    `${spec.operation} ${id}: ${status}${device ? ` on ${device.name}` : ''}`,
    ...(spec.label ? [`label: ${spec.label}`] : []),
    ...describeReading(job).map(printable),
    ...(error ? [`${error.code}: ${error.detail}`] : []),
    ...Object.entries(outputs).map(
      ([name, array]) =>
        `${name}: ${formatShape(array.shape)} ${array.dtype}, array ${array.id}${files[name] ? `, saved as ${files[name]}` : ''}`,
    ),
    ...reportLines(job, names),
    ...(steps.length > 0 ? ['', formatTable(steps)] : []),
  ].join('\n');
}

/** What went wrong in a job that completed all the same. */
export function curveFailures(
  { report: { curveErrors = [], failedCurves = curveErrors.length } }: Job,
  names?: CurveNames,
): string | undefined {
  const lines = curveErrors.slice(0, shownCurves).map(({ curve, detail }) => `${nameOf(curve, names)}: ${detail}`);
  if (failedCurves > lines.length) lines.push(`and ${failedCurves - lines.length} more curves`);
  return lines.length > 0 ? lines.join('\n') : undefined;
}
