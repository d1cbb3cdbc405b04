export type { ArrayInput, FileInput, LocalInput, NdArray } from './arrays.js';
export { Client, type ClientOptions } from './client.js';
export { ApiError, UnreachableError } from './errors.js';
export type { Out } from './out.js';
export type { Plan, PlanOptions } from './plan.js';
export type { CallOptions, ClientProgress } from './transport.js';
export type {
  Arguments,
  ArrayResult,
  BatchJob,
  BatchOptions,
  JobRequest,
  OperationName,
  PeriodogramResult,
  RunOptions,
  Way,
} from './types.js';
