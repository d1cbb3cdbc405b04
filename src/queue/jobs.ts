/** Reading, canceling and deleting an owner's jobs. */
import type { Job, JobPage, JobStatus } from '../spec/resources.js';
import { decodeJob, type JobFields } from './job-record.js';
import { type Ledger, list, type Script, script } from './ledger.js';

/** No script handles more jobs than this, so that none holds Redis for long. */
export const jobsPerScript = 500;

async function runOnJob(action: Script, ledger: Ledger, owner: string, id: string): Promise<Job | undefined> {
  const fields = await ledger.run<JobFields | undefined>(action, { owner, id });
  return fields && decodeJob(fields);
}

const findScript = script('find-job', "return shown(loadOwn('job', args.id))");

export function findJob(ledger: Ledger, owner: string, id: string): Promise<Job | undefined> {
  return runOnJob(findScript, ledger, owner, id);
}

const watchScript = script(
  'watch-job',
  /* lua */ `
  local job = loadOwn('job', args.id)
  if job and not hasEnded(job) then save('job', job, { watched = 1 }) end
  return shown(job)`,
);

/** Reads a job, and has each of its further steps announced. */
export function watchJob(ledger: Ledger, owner: string, id: string): Promise<Job | undefined> {
  return runOnJob(watchScript, ledger, owner, id);
}

const listScript = script(
  'list-jobs',
  /* lua */ `
  local jobs = {}
  local ids = call('ZREVRANGEBYSCORE', key('jobs', args.status, args.owner), args.before, '-inf', 'LIMIT', 0, args.count)
  for _, id in ipairs(ids) do jobs[#jobs + 1] = shown(load('job', id)) end
  return jobs`,
);

/** Newest first. */
export async function listJobs(
  ledger: Ledger,
  owner: string,
  query: { status?: JobStatus; cursor?: string; limit: number },
): Promise<JobPage> {
  const { status = 'all', cursor, limit } = query;
  const before = cursor === undefined ? '+inf' : `(${cursor}`;
  const found = list(await ledger.run<JobFields[]>(listScript, { owner, status, before, count: limit + 1 }));
  return { jobs: found.slice(0, limit).map(decodeJob), next: found.length > limit ? found[limit - 1].sequence : null };
}

const cancelScript = script(
  'cancel-job',
  /* lua */ `
  local job = loadOwn('job', args.id)
  if job and not hasEnded(job) then finish(job, 'canceled', {}) end
  return shown(job)`,
);

/** A job that has ended stays as it is. The worker of a running one hears at its next heartbeat. */
export function cancelJob(ledger: Ledger, owner: string, id: string): Promise<Job | undefined> {
  return runOnJob(cancelScript, ledger, owner, id);
}

const deleteScript = script(
  'delete-job',
  /* lua */ `
  local job = loadOwn('job', args.id)
  if not job then return false end
  if not hasEnded(job) then finish(job, 'canceled', {}) end
  deleteOwnArrays(job)
  forget(job)
  return true`,
);

/** Cancels the job, and deletes it with its outputs and those inputs that came with it and that no other job names. */
export function deleteJob(ledger: Ledger, owner: string, id: string): Promise<boolean> {
  return ledger.run(deleteScript, { owner, id });
}
