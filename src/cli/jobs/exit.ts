import { ApiError, UnreachableError } from '../../client/errors.js';
import { ServiceError } from '../../spec/errors.js';

export const exitCodes = { failed: 1, badInput: 2, unreachable: 3, interrupted: 130 };

export const exitHelp = `
Exit status: 0 done; 1 the work failed, or part of it; 2 a flag or an input is wrong; 3 no service answered.`;

export class UsageError extends Error {}

const faultsOfInput = [400, 404, 413, 415, 422];

export function exitCodeOf(error: unknown): number {
  if (error instanceof UnreachableError) return exitCodes.unreachable;
  const problem = error instanceof ApiError ? error.problem : error instanceof ServiceError && error.toProblem();
  const badInput = error instanceof UsageError || (problem && faultsOfInput.includes(problem.status));
  return badInput ? exitCodes.badInput : exitCodes.failed;
}
