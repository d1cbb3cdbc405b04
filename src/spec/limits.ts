/** Bounds on one request or job. */
export interface Limits {
  /** Of one input or output. */
  maxArrayBytes: number;
  maxJsonBytes: number;
  maxBatchJobs: number;
  /** Terms of the exact sums that `method: direct` and `verify` ask for. */
  maxDirectTerms: number;
}

export const defaultLimits: Limits = {
  maxArrayBytes: 64 * 2 ** 30,
  maxJsonBytes: 64 * 2 ** 20,
  maxBatchJobs: 10_000,
  maxDirectTerms: 1e12,
};

/** Bounds on what one key holds at a time. */
export interface Quotas {
  maxQueuedJobs: number;
  maxStoredBytes: number;
}

export const defaultQuotas: Quotas = { maxQueuedJobs: 100_000, maxStoredBytes: 2 ** 40 };

export const defaultRetentionSeconds = 24 * 3600;

/** A job's record lives in Redis, so the lists in its report are cut to these lengths. Output arrays hold them whole. */
export const maxReportedCurves = 100;
export const maxReportedSteps = 1000;
