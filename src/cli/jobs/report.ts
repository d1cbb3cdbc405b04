/** A job, for people to read. */
import { formatShape } from '../../spec/dtype.js';
import { maxReportedCurves } from '../../spec/limits.js';
import type { Job } from '../../spec/resources.js';

const shownCurves = 10;

export function formatTable(rows: string[][], alignRight = true): string {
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

function stepLines({ report: { residuals, steps, converged } }: Job): string[] {
  if (!residuals) return [];
  const residual = (residuals.at(-1) ?? 0).toExponential(2);
  return [
    `${converged ? 'converged' : 'not converged'} after ${steps ?? residuals.length} steps: residual ${residual}`,
  ];
}

function edgePeakLines({ report: { edgePeaks = [] } }: Job): string[] {
  const lines = edgePeaks.slice(0, shownCurves).map(({ curve, peak }) => {
    const which = peak === 0 ? 'the highest peak' : `peak ${peak + 1} from the top`;
    return `curve ${curve}: ${which} is at the edge of the grid, and the power may rise beyond it`;
  });
  const more = edgePeaks.length - lines.length;
  const isCut = edgePeaks.length >= maxReportedCurves;
  return more > 0 ? [...lines, `and ${isCut ? 'at least ' : ''}${more} more peaks at the edge`] : lines;
}

function reportLines(job: Job): string[] {
  const { measuredError, failedCurves } = job.report;
  return [
    ...(measuredError === undefined ? [] : [`measured error: ${measuredError.toExponential(2)}`]),
    ...stepLines(job),
    ...(failedCurves ? [`failed curves: ${failedCurves}`] : []),
    ...edgePeakLines(job),
  ];
}

export function describeJob(job: Job): string {
  const { id, status, spec, device, outputs, timings, error } = job;
  const steps = Object.entries(timings).map(([step, ms]) => [step, formatTime(ms, job)]);
  return [
    `${spec.operation} ${id}: ${status}${device ? ` on ${device.name}` : ''}`,
    ...(error ? [`${error.code}: ${error.detail}`] : []),
    ...Object.entries(outputs).map(
      ([name, array]) => `${name}: ${formatShape(array.shape)} ${array.dtype}, array ${array.id}`,
    ),
    ...reportLines(job),
    ...(steps.length > 0 ? ['', formatTable(steps)] : []),
  ].join('\n');
}

/** What went wrong in a job that completed all the same. */
export function curveFailures({
  report: { curveErrors = [], failedCurves = curveErrors.length },
}: Job): string | undefined {
  const lines = curveErrors.slice(0, shownCurves).map(({ curve, detail }) => `curve ${curve}: ${detail}`);
  if (failedCurves > lines.length) lines.push(`and ${failedCurves - lines.length} more curves`);
  return lines.length > 0 ? lines.join('\n') : undefined;
}
