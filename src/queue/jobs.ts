/** Reading, canceling and deleting an owner's jobs and batches. */
import { notFound } from '../spec/errors.js';
import { type Batch, batchStatuses, type Job, type JobPage, type JobStatus } from '../spec/resources.js';
import { decodeJob, type JobFields } from './job-record.js';
import { checkVersion, type Ledger, list, type Script, script } from './ledger.js';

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
  for id in words(job.ownArrays) do guarded(id, deleteArray, id) end
  forget(job)
  return true`,
);

/** Cancels the job, and deletes it with its outputs and the inputs that came with it. */
export function deleteJob(ledger: Ledger, owner: string, id: string): Promise<boolean> {
  return ledger.run(deleteScript, { owner, id });
}

const batchScript = script(
  'find-batch',
  /* lua */ `
  if not loadOwn('batch', args.id) then return nil end
  local jobs = {}
  if args.count > 0 then
    for _, id in ipairs(call('LRANGE', key('batch-jobs', args.id), args.start, args.start + args.count - 1)) do
      jobs[#jobs + 1] = shown(load('job', id)) or id
    end
  end
  return { batch = loadBatch(args.id), jobs = jobs }`,
);

type BatchFields = { v: string; total: string; createdAt: string } & Partial<Record<keyof Batch['counts'], string>>;

/** A deleted job comes as its id alone. */
function decodeMember(member: JobFields | string): Batch['jobs'][number] {
  if (typeof member !== 'string') return decodeJob(member);
  return { id: member, status: 'deleted', error: notFound('job', member).toProblem() };
}

/** The jobs come in the order of their specs, and each keeps its place. */
export async function findBatch(
  ledger: Ledger,
  owner: string,
  id: string,
  query: { cursor?: string; limit: number },
): Promise<Batch | undefined> {
  const jobs: Batch['jobs'] = [];
  let start = Number(query.cursor ?? 0);
  const end = start + query.limit;
  for (;;) {
    const count = Math.min(jobsPerScript, end - start);
    const page = await ledger.run<{ batch: BatchFields; jobs: (JobFields | string)[] } | undefined>(batchScript, {
      owner,
      id,
      start,
      count,
    });
    if (!page) return undefined;
    checkVersion('batch', page.batch);
    jobs.push(...list(page.jobs).map(decodeMember));
    start += count;
    const total = Number(page.batch.total);
    if (start < Math.min(end, total)) continue;
    const counts = Object.fromEntries(
      batchStatuses.map((status) => [status, Number(page.batch[status] ?? 0)]),
    ) as Batch['counts'];
    const createdAt = new Date(Number(page.batch.createdAt)).toISOString();
    return { id, createdAt, total, counts, jobs, next: start < total ? String(start) : null };
  }
}

const cancelBatchScript = script(
  'cancel-batch',
  /* lua */ `
  if not loadOwn('batch', args.id) then return 0 end
  local ids = call('LRANGE', key('batch-jobs', args.id), args.start, args.start + args.count - 1)
  for _, id in ipairs(ids) do
    withJob(id, function(job)
      if job and not hasEnded(job) then finish(job, 'canceled', {}) end
    end)
  end
  return #ids`,
);

export async function cancelBatch(ledger: Ledger, owner: string, id: string): Promise<void> {
  let start = 0;
  while ((await ledger.run<number>(cancelBatchScript, { owner, id, start, count: jobsPerScript })) === jobsPerScript) {
    start += jobsPerScript;
  }
}
