/** Accepting jobs into the ledger: all of a submission, or none. */
import { ServiceError } from '../spec/errors.js';
import type { Quotas } from '../spec/limits.js';
import type { Job } from '../spec/resources.js';
import type { JobSpec } from '../spec/spec.js';
import type { ArrayRecord } from '../store/ingest.js';
import { encodeArray, storageQuotaError } from './arrays.js';
import { decodeJob, type JobFields } from './job-record.js';
import { answerWithinMs, type Ledger, script } from './ledger.js';
import { formatVersion } from './prelude.js';

export interface NewJob {
  id: string;
  /** Every input is a stored array by now. */
  spec: JobSpec;
  inputIds: string[];
  /** The inputs that came with the job, already committed to the store. */
  newArrays: ArrayRecord[];
  lane: string;
  priority: number;
  light: boolean;
  /** Counted against the owner's quota until the outputs exist. */
  reservedBytes: number;
}

/** Digests of an Idempotency-Key, and of the request that came with it. */
export interface Replay {
  key: string;
  fingerprint: string;
}

export interface Submission extends Quotas {
  owner: string;
  jobs: NewJob[];
  batchId?: string | undefined;
  replay?: Replay | undefined;
  requestId?: string | undefined;
  keepMs: number;
  maxAttempts: number;
}

export interface Accepted {
  replayed: boolean;
  /** Of the job, or of the batch. */
  id: string;
  /** Of a single job. */
  job?: Job;
  /** Of a batch's jobs. */
  jobIds?: string[];
}

type AcceptedReply = Omit<Accepted, 'job'> & { job?: JobFields };
type Refusal =
  | { refused: 'late' | 'mismatch' }
  | { refused: 'missing'; id: string }
  | { refused: 'jobs' | 'bytes'; held: number; wanted: number };

const replayLua = /* lua */ `
  local function accepted(id, replayed)
    if call('EXISTS', key('batch', id)) == 0 then return { id = id, replayed = replayed, job = load('job', id) } end
    return { id = id, replayed = replayed, jobIds = call('LRANGE', key('batch-jobs', id), 0, -1) }
  end
  local earlier = args.replay and load('replay', args.replay.key)
  if earlier and earlier.fingerprint ~= args.replay.fingerprint then return { refused = 'mismatch' } end
  if earlier then return accepted(earlier.id, true) end`;

const replayScript = script('find-replay', replayLua);

const submitScript = script(
  'submit',
  /* lua */ `${replayLua}
  -- The caller has been told that this failed: a Redis that thaws later must not run it.
  if now > args.notAfter then return { refused = 'late' } end

  local owner, count, wanted, known = args.owner, #args.jobs, 0, {}
  for _, job in ipairs(args.jobs) do
    wanted = wanted + job.fields.reservedBytes
    for _, array in ipairs(job.newArrays) do
      wanted = wanted + array.bytes
      known[array.id] = true
    end
    for id in words(job.fields.inputs) do
      if not known[id] and not loadOwn('array', id) then return { refused = 'missing', id = id } end
      known[id] = true
    end
  end
  local unfinished = tonumber(call('HGET', key('owner', owner), 'unfinished') or 0)
  if unfinished + count > args.maxQueuedJobs then return { refused = 'jobs', held = unfinished, wanted = count } end
  local stored = storedBytes(owner)
  if stored + wanted > args.maxStoredBytes then return { refused = 'bytes', held = stored, wanted = wanted } end

  local id = args.batchId or args.jobs[1].fields.id
  local sequence = call('INCRBY', key('sequence'), count) - count
  call('HINCRBY', key('owner', owner), 'unfinished', count)
  for i, new in ipairs(args.jobs) do
    local job = new.fields
    job.v, job.owner, job.status, job.attempts, job.createdAt = ${formatVersion}, owner, 'queued', 0, now
    job.keepMs, job.maxAttempts, job.requestId, job.batch = args.keepMs, args.maxAttempts, args.requestId, args.batchId
    job.sequence = sequence + i
    job.rank = new.priority * 2 ^ 40 + job.sequence
    job.deadline = new.deadlineMs and now + new.deadlineMs
    save({ id = job.id }, job)
    for _, array in ipairs(new.newArrays) do addArray(array, owner, args.keepMs) end
    for input in words(job.inputs) do pin(input, args.keepMs) end
    addBytes(owner, job.reservedBytes)
    call('ZADD', key('jobs', 'all', owner), job.sequence, job.id)
    call('ZADD', key('jobs', 'queued', owner), job.sequence, job.id)
    if job.deadline then call('ZADD', key('deadlines'), job.deadline, job.id) end
    if job.batch then call('RPUSH', key('batch-jobs', id), job.id) end
    enqueue(job)
  end
  if args.batchId then
    call('HSET', key('batch', id), 'v', ${formatVersion}, 'owner', owner, 'createdAt', now, 'total', count, 'kept', count, 'queued', count)
  end
  if args.replay then
    call('HSET', key('replay', args.replay.key), 'id', id, 'fingerprint', args.replay.fingerprint)
    call('HSET', key(args.batchId and 'batch' or 'job', id), 'replayKey', args.replay.key)
  end
  return accepted(id, false)`,
);

function refusalError(refusal: Refusal, quotas?: Quotas): ServiceError {
  switch (refusal.refused) {
    case 'late':
      return new ServiceError('queue_unavailable', 'The queue answered too late; try again shortly');
    case 'mismatch':
      return new ServiceError(
        'idempotency_mismatch',
        'Idempotency-Key: this key was already used with a different request',
        {
          field: 'Idempotency-Key',
        },
      );
    case 'missing':
      return new ServiceError('array_not_found', `The array ${refusal.id} has just expired or been deleted`);
    case 'bytes':
      return storageQuotaError(refusal.wanted, refusal.held, quotas?.maxStoredBytes ?? 0);
    case 'jobs': {
      const limit = `the limit is ${quotas?.maxQueuedJobs} (NFFT_MAX_QUEUED_JOBS)`;
      return new ServiceError(
        'queue_quota',
        `The key has ${refusal.held} unfinished jobs and asks for ${refusal.wanted} more; ${limit}`,
      );
    }
  }
}

function decodeReply(reply: AcceptedReply | Refusal, quotas?: Quotas): Accepted {
  if ('refused' in reply) throw refusalError(reply, quotas);
  return { ...reply, job: reply.job && decodeJob(reply.job) };
}

/** What an earlier request with this Idempotency-Key made, if there was one. */
export async function findReplay(ledger: Ledger, replay: Replay): Promise<Accepted | undefined> {
  const reply = await ledger.run<AcceptedReply | Refusal | undefined>(replayScript, { replay });
  return reply && decodeReply(reply);
}

function encodeJob({ id, spec, inputIds, newArrays, lane, priority, light, reservedBytes }: NewJob): object {
  const ownArrays = newArrays.map((array) => array.id).join(' ');
  return {
    fields: {
      id,
      spec: JSON.stringify(spec),
      inputs: inputIds.join(' '),
      ownArrays,
      lane,
      light: Number(light),
      reservedBytes,
    },
    newArrays: newArrays.map(encodeArray),
    priority,
    deadlineMs: spec.deadlineMs,
  };
}

/** After an `UnansweredError` the jobs may have been accepted all the same. Any other error means that none was. */
export async function submitJobs(ledger: Ledger, submission: Submission): Promise<Accepted> {
  const jobs = submission.jobs.map(encodeJob);
  const timeoutMs = answerWithinMs + jobs.length;
  const args = { ...submission, jobs, notAfter: ledger.now() + timeoutMs - 100 };
  return decodeReply(await ledger.run(submitScript, args, timeoutMs), submission);
}
