/** What a batch is submitted as. */
import { type Static, Type } from 'typebox';
import { specChecker } from './check.js';
import { fieldError, inside } from './errors.js';
import { Closed, Label } from './fields.js';
import type { Limits } from './limits.js';
import { JobSpec, parseSpec } from './spec.js';

export const BatchSpec = Closed({ label: Label, jobs: Type.Array(JobSpec, { minItems: 1 }) }, { title: 'BatchSpec' });
export type BatchSpec = Static<typeof BatchSpec>;

const checkBatch = specChecker(Closed({ label: Label, jobs: Type.Array(Type.Unknown(), { minItems: 1 }) }));

export function parseBatch(value: unknown, { maxBatchJobs }: Limits): BatchSpec {
  const batch = checkBatch(value);
  if (batch.jobs.length > maxBatchJobs) {
    const detail = `expected at most ${maxBatchJobs} specs (NFFT_MAX_BATCH_JOBS), got ${batch.jobs.length}`;
    throw fieldError('too_large', 'jobs', detail);
  }
  const jobs = batch.jobs.map((spec, index) => {
    try {
      return parseSpec(spec);
    } catch (error) {
      throw inside(`jobs[${index}]`, error);
    }
  });
  return { ...batch, jobs };
}
