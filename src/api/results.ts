/** Reading a job's result, for the routes that show it in another form. */
import { buffer } from 'node:stream/consumers';
import type { ReadableArray } from '../periods/rows.js';
import { findArray } from '../queue/arrays.js';
import { findJob } from '../queue/jobs.js';
import { found, ServiceError } from '../spec/errors.js';
import type { Job } from '../spec/resources.js';
import { shortFileError, throwStoreError } from '../store/store.js';
import type { Services } from './services.js';

export async function findCompletedJob({ ledger }: Services, owner: string, id: string): Promise<Job> {
  const job = found(await findJob(ledger, owner, id), 'job', id);
  if (job.status !== 'completed') throw new ServiceError('not_found', `There is no result: the job is ${job.status}`);
  return job;
}

export async function openArray({ ledger, store }: Services, owner: string, id: string): Promise<ReadableArray> {
  return {
    ...(await findArray(ledger, owner, id)),
    async read(start, length) {
      const bytes = await buffer(await store.read(id, { start, end: start + length - 1 })).catch(throwStoreError);
      return bytes.length === length ? bytes : throwStoreError(shortFileError(id));
    },
  };
}
