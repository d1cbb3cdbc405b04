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

/** With a penalty, the default steps end an ordinary scan at a residual of 1e-4 to 3e-3. */
const enoughWithPenalty = 1e-2;

/** Whether an inverse used up its steps before it reached a goal that its caller would care about. */
export function fellShort({ spec, report: { converged, residuals = [] } }: Job): boolean {
  if (converged !== false) return false;
  // A `residual` of 0 asks for a number of steps, and sets no goal that could be missed.
  if ('residual' in spec) return spec.residual !== 0;
  return !('penalty' in spec && (residuals.at(-1) ?? 1) <= enoughWithPenalty);
}

export function convergenceWarning(job: Job): string | undefined {
  if (!fellShort(job)) return undefined;
  const { residuals = [], steps = residuals.length } = job.report;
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

/** The report lists only the first of those at the edge, so where the curves share a grid it goes by the peaks too. */
function warnOfEdgePeaks({ report }: Job, { shape: [curves, peaks], data }: NdArray): void {
  const { frequencies: grid, perCurve, edgePeaks = [] } = report;
  if (!grid || peaks === 0) return;
  const reported = new Set(edgePeaks.filter(({ peak }) => peak === 0).map(({ curve }) => curve));
  const highest = (curve: number): number => data[2 * peaks * curve];
  const atEdge = Array.from({ length: curves }, (_, curve) => curve).filter(
    (curve) =>
      reported.has(curve) ||
      (!perCurve && [0, grid.count - 1].includes(Math.round((highest(curve) - grid.start) / grid.step))),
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
