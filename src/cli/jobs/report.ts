/** A job, for people to read. */
import { formatShape } from '../../arrays/dtype.js';
import type { Job } from '../../spec/resources.js';

const shownCurveErrors = 10;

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

function reportLines({ report: { measuredError, residuals, converged } }: Job): string[] {
  const lines = measuredError === undefined ? [] : [`measured error: ${measuredError.toExponential(2)}`];
  if (!residuals) return lines;
  const residual = (residuals.at(-1) ?? 0).toExponential(2);
  return [
    ...lines,
    `${converged ? 'converged' : 'not converged'} after ${residuals.length} steps: residual ${residual}`,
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
export function curveFailures({ report: { curveErrors = [] } }: Job): string | undefined {
  const lines = curveErrors.slice(0, shownCurveErrors).map(({ curve, detail }) => `curve ${curve}: ${detail}`);
  if (curveErrors.length > lines.length) lines.push(`and ${curveErrors.length - lines.length} more curves`);
  return lines.length > 0 ? lines.join('\n') : undefined;
}
