import type { ErrorCode, Problem } from '../spec/errors.js';

/** The service refused a request, or a job failed. The message is the server's, and `code` is stable. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: ErrorCode;
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.code = problem.code;
    this.problem = problem;
  }
}

/** No nfft-service answered at the client's URL. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';
}
