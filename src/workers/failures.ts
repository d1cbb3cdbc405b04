/** What becomes of a job, and of its worker, after each kind of error. */
import type { Outcome } from '../queue/claims.js';
import { codeOf, type ErrorCode, messageOf, ServiceError } from '../spec/errors.js';
import type { EngineError } from './addon-types.js';

interface Failure {
  outcome: Extract<Outcome, { kind: 'failed' | 'retry' }>;
  /** What the worker must mend before it takes another job. */
  broken?: 'store' | 'device';
}

/** The engine's errors whose messages are fit for a caller. */
const passedOn: string[] = [
  'invalid_input',
  'non_finite_input',
  'node_out_of_range',
  'tolerance_unreachable',
  'result_overflow',
  'out_of_memory',
  'call_refused',
] satisfies ErrorCode[];

/** The error is kept in the job's record, and a driver's message has no bound. */
const longestDetail = 2000;

function restate(error: unknown): ServiceError {
  if (error instanceof ServiceError) return error;
  const code = codeOf(error) ?? '';
  if (passedOn.includes(code))
    return new ServiceError(code as ErrorCode, messageOf(error), { field: (error as EngineError).field });
  switch (code) {
    case 'disk_full':
      return new ServiceError('disk_full', "The store's disk is full");
    case 'io_error':
      return new ServiceError(
        'store_unavailable',
        "The worker could not read or write the job's arrays. Every API and worker must use the same NFFT_STORE_URL",
      );
    case 'device_error':
      return new ServiceError('worker_lost', `The device failed: ${messageOf(error)}`);
    default:
      return new ServiceError('internal_error', 'The worker failed; its log has the cause');
  }
}

export function classify(error: unknown): Failure {
  const whole = restate(error).toProblem();
  const problem = { ...whole, detail: whole.detail.slice(0, longestDetail) };
  if (problem.code === 'store_unavailable') return { outcome: { kind: 'retry', error: problem }, broken: 'store' };
  if (problem.code === 'worker_lost') return { outcome: { kind: 'retry', error: problem }, broken: 'device' };
  return { outcome: { kind: 'failed', error: problem } };
}
