/** What a job's end means for its caller: a result, a result with a warning, or an error. */
import { type ErrorCode, ServiceError } from '../spec/errors.js';
import type { Job } from '../spec/resources.js';
import { ApiError } from './errors.js';
import type { BatchJob } from './types.js';

/** The job, if it has completed. */
export function completed(job: BatchJob): Job {
  if (job.status === 'completed') return job;
  const problem = job.error ?? new ServiceError('canceled', 'The job was canceled').toProblem();
  throw new ApiError({ ...problem, jobId: job.id });
}

export function convergenceWarning({
  report: { converged, residuals = [], steps = residuals.length },
}: Job): string | undefined {
  if (converged !== false) return undefined;
  const residual = residuals.at(-1)?.toExponential(2);
  return `The inverse has not converged after ${steps} steps, at a residual of ${residual}. Raise iterations, or state the residual that is enough.`;
}

/** Throws if a completed job's only curve failed, and warns of a result that is sound only in part. */
export function checkReport(job: Job): void {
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
