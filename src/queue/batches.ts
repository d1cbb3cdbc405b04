/** Reading, listing and canceling an owner's batches. */
import { notFound } from '../spec/errors.js';
import { type Batch, type BatchPage, type BatchSummary, batchStatuses } from '../spec/resources.js';
import { decodeJob, type JobFields } from './job-record.js';
import { jobsPerScript } from './jobs.js';
import { checkVersion, type Ledger, list, script } from './ledger.js';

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

interface BatchFields extends Partial<Record<keyof Batch['counts'], string>> {
  v: string;
  id: string;
  total: string;
  createdAt: string;
  /** As JSON. */
  label?: string;
}

function decodeSummary(fields: BatchFields): BatchSummary {
  checkVersion('batch', fields);
  const counts = batchStatuses.map((status) => [status, Number(fields[status] ?? 0)]);
  return {
    id: fields.id,
    ...(fields.label && { label: JSON.parse(fields.label) }),
    createdAt: new Date(Number(fields.createdAt)).toISOString(),
    total: Number(fields.total),
    counts: Object.fromEntries(counts),
  };
}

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
    const summary = decodeSummary(page.batch);
    jobs.push(...list(page.jobs).map(decodeMember));
    start += count;
    if (start < Math.min(end, summary.total)) continue;
    return { ...summary, jobs, next: start < summary.total ? String(start) : null };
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

/** Releases that kept no list of batches left theirs out of it. One pass over the keys finds them, a share at a time. */
const scanScript = script(
  'scan-batches',
  /* lua */ `
  local cursor = call('GET', key('batch-scan')) or '0'
  if cursor == 'done' then return false end
  local page = call('SCAN', cursor, 'MATCH', key('batch', '*'), 'COUNT', 10000)
  for _, name in ipairs(page[2]) do
    local id = string.sub(name, #key('batch', '') + 1)
    guarded(id, listBatch, id, unpack(call('HMGET', name, 'owner', 'createdAt')))
  end
  call('SET', key('batch-scan'), page[1] == '0' and 'done' or page[1])
  return page[1] ~= '0'`,
);

const listScript = script(
  'list-batches',
  /* lua */ `
  local found, index = {}, key('batches', args.owner)
  local entries = call('ZREVRANGEBYSCORE', index, args.before, '-inf', 'WITHSCORES', 'LIMIT', 0, args.count)
  for i = 1, #entries, 2 do
    found[#found + 1] = { batch = loadBatch(entries[i]), cursor = string.format('%.0f', entries[i + 1]) }
  end
  return found`,
);

/** Newest first. */
export async function listBatches(
  ledger: Ledger,
  owner: string,
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<BatchPage> {
  while (await ledger.run<boolean>(scanScript, {})) {
    // Other callers get in between the shares.
  }
  const args = { owner, before: cursor === undefined ? '+inf' : `(${cursor}`, count: limit + 1 };
  const found = list(await ledger.run<{ batch?: BatchFields; cursor: string }[]>(listScript, args));
  return {
    batches: found.slice(0, limit).flatMap(({ batch }) => (batch ? decodeSummary(batch) : [])),
    next: found.length > limit ? found[limit - 1].cursor : null,
  };
}
