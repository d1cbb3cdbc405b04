export { type ArrayValues, decodeNpy, encodeNpy } from './arrays/values.js';
export * from './client/index.js';
export { Producer, type ProducerOptions } from './intake/producer.js';
export { type ErrorCode, type Problem, ServiceError } from './spec/errors.js';
export type {
  AcceptedBatch,
  Batch,
  DeletedJob,
  Job,
  JobStatus,
  StoredArray,
  Timings,
  WorkerInfo,
} from './spec/resources.js';
export type { JobSpec } from './spec/spec.js';
