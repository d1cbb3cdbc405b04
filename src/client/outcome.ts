/** What a job's end means for its caller: a result, a result with a warning, or an error. */
import { type ErrorCode, ServiceError } from '../spec/errors.js';
import type { Job } from '../spec/resources.js';
import type { NdArray } from './arrays.js';
import { ApiError } from './errors.js';
import type { BatchJob, OperationName, Outcome, ResultOf } from './types.js';

/** The job, if it has completed. */
export function completed(job: BatchJob): Job {
  if (job.status === 'completed') return job;
  const problem = job.error ?? new ServiceError('canceled', 'The job was canceled').toProblem();
  throw new ApiError({ ...problem, jobId: job.id });
}

export function convergenceWarning({
  spec,
  report: { converged, residuals = [], steps = residuals.length },
}: Job): string | undefined {
  // A `residual` of 0 asks for a number of steps, and sets no goal that could be missed.
  if (converged !== false || ('residual' in spec && spec.residual === 0)) return undefined;
  const residual = residuals.at(-1)?.toExponential(2);
  return `The inverse has not converged after ${steps} steps, at a residual of ${residual}. Raise iterations, or state the residual that is enough.`;
}

/** Throws if a completed job's only curve failed, and warns of a result that is sound only in part. */
function checkReport(job: Job): void {
  const unconverged = convergenceWarning(job);
  if (unconverged) process.emitWarning(unconverged, { code: 'NFFT_NOT_CONVERGED' });

  const { curveErrors = [], failedCurves = curveErrors.length } = job.report;
  if (failedCurves === 0) return;
  const [{ curve, code, detail }] = curveErrors;
  const [curves] = job.outputs.peaks.shape;
  if (curves === 1) throw new ApiError({ ...new ServiceError(code as ErrorCode, detail).toProblem(), jobId: job.id });
  const warning = `${failedCurves} of ${curves} curves failed, and their rows are NaN. The first is curve ${curve}: ${detail}`;
  process.emitWarning(warning, { code: 'NFFT_FAILED_CURVES' });
}

/** It goes by the peaks themselves, since the report lists only the first of those at the edge. */
function warnOfEdgePeaks({ report: { frequencies: grid } }: Job, { shape: [curves, peaks], data }: NdArray): void {
  if (!grid || peaks === 0) return;
  const highest = (curve: number): number => data[2 * peaks * curve];
  const atEdge = Array.from({ length: curves }, (_, curve) => curve).filter((curve) =>
    [0, grid.count - 1].includes(Math.round((highest(curve) - grid.start) / grid.step)),
  );
  if (atEdge.length === 0) return;
  const which = curves === 1 ? '' : ` of ${atEdge.length} of ${curves} curves, first of curve ${atEdge[0]},`;
  const warning = `The highest peak${which} is at an end of the frequency grid (${Number(highest(atEdge[0]).toPrecision(6))}), so the power may rise further beyond it. Widen the grid, or remove a trend from the values.`;
  process.emitWarning(warning, { code: 'NFFT_EDGE_PEAK' });
}

export function resultOf<Name extends OperationName>({ job, arrays, via }: Outcome): ResultOf<Name> {
  checkReport(job);
  if (arrays.peaks) {
    warnOfEdgePeaks(job, arrays.peaks);
    return { ...arrays, job, via } as ResultOf<Name>;
  }
  const [[, first], ...others] = Object.entries(arrays);
  return { ...first, ...Object.fromEntries(others), job, via } as ResultOf<Name>;
}
