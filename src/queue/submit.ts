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
  batchLabel?: string | undefined;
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
    if call('EXISTS', key('batch', id)) == 0 then return { id = id, replayed = replayed, job = shown(load('job', id)) } end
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

  local owner, count, reserved, uploaded, uses, headers = args.owner, #args.jobs, 0, 0, {}, {}
  for _, job in ipairs(args.jobs) do
    reserved = reserved + job.reservedBytes
    for _, array in ipairs(job.newArrays) do uploaded, headers[array.id] = uploaded + array.bytes, array.header end
    for id in words(job.inputs) do uses[id] = (uses[id] or 0) + 1 end
  end
  local borrowed = {}
  for id, times in pairs(uses) do
    if not headers[id] then
      local array = loadOwn('array', id)
      if not array then return { refused = 'missing', id = id } end
      headers[id], borrowed[id] = array.header, times
    end
  end
  local unfinished = tonumber(call('HGET', key('owner', owner), 'unfinished') or 0)
  if unfinished + count > args.maxQueuedJobs then return { refused = 'jobs', held = unfinished, wanted = count } end
  local stored, wanted = storedBytes(owner), reserved + uploaded
  if stored + wanted > args.maxStoredBytes then return { refused = 'bytes', held = stored, wanted = wanted } end

  local id = args.shared.batch or args.jobs[1].id
  local sequence = call('INCRBY', key('sequence'), count) - count
  call('HINCRBY', key('owner', owner), 'unfinished', count)
  addBytes(owner, reserved)
  local function headersOf(job)
    local list = {}
    for input in words(job.inputs) do list[#list + 1] = headers[input] end
    return '[' .. table.concat(list, ',') .. ']'
  end
  local ids, byAge, lanes = {}, {}, {}
  local shared = { 'v', '${formatVersion}', 'owner', owner, 'status', 'queued', 'attempts', '0', 'createdAt', string.format('%.3f', now) }
  for field, value in pairs(args.shared) do
    table.insert(shared, field)
    table.insert(shared, value)
  end
  for i, job in ipairs(args.jobs) do
    local age = string.format('%d', sequence + i)
    local rank = string.format('%d', job.priority * 2 ^ 40 + sequence + i)
    call('HSET', key('job', job.id), 'id', job.id, 'spec', job.spec, 'inputs', job.inputs, 'ownArrays', job.ownArrays, 'lane', job.lane,
      'headers', headersOf(job), 'light', job.light, 'reservedBytes', job.reservedBytes, 'sequence', age, 'rank', rank, unpack(shared))
    for _, array in ipairs(job.newArrays) do addArray(array, owner, args.shared.keepMs, args.shared.batch) end
    if job.deadlineMs then
      save('job', job, { deadline = now + job.deadlineMs })
      call('ZADD', key('deadlines'), job.deadline, job.id)
    end
    ids[i], byAge[2 * i - 1], byAge[2 * i] = job.id, age, job.id
    lanes[job.lane] = lanes[job.lane] or {}
    table.insert(lanes[job.lane], rank)
    table.insert(lanes[job.lane], job.id)
  end
  for input, times in pairs(uses) do pin(input, times, args.shared.keepMs) end
  for input, times in pairs(borrowed) do call('HINCRBY', key('array', input), 'borrowers', times) end
  for lane, ranked in pairs(lanes) do enqueue(lane, owner, ranked) end
  addAll('ZADD', key('jobs', 'all', owner), byAge)
  addAll('ZADD', key('jobs', 'queued', owner), byAge)
  if args.shared.batch then
    addAll('RPUSH', key('batch-jobs', id), ids)
    call('HSET', key('batch', id), 'v', ${formatVersion}, 'owner', owner, 'createdAt', now, 'total', count, 'keepMs', args.shared.keepMs,
      'queued', count)
    if args.label then call('HSET', key('batch', id), 'label', args.label) end
    listBatch(id, owner, now)
  end
  if args.replay then
    call('HSET', key('replay', args.replay.key), 'id', id, 'fingerprint', args.replay.fingerprint)
    call('HSET', key(args.shared.batch and 'batch' or 'job', id), 'replayKey', args.replay.key)
  end
  return accepted(id, false)`,
  { newWork: true },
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

function encodeJob({ spec, inputIds, newArrays, light, ...rest }: NewJob): object {
  return {
    ...rest,
    spec: JSON.stringify(spec),
    inputs: inputIds.join(' '),
    ownArrays: newArrays.map(({ id }) => id).join(' '),
    newArrays: newArrays.map(encodeArray),
    light: light ? '1' : '0',
    deadlineMs: spec.deadlineMs,
  };
}

/** After an `UnansweredError` the jobs may have been accepted all the same. Any other error means that none was. */
export async function submitJobs(ledger: Ledger, submission: Submission): Promise<Accepted> {
  const { keepMs, maxAttempts, requestId, batchId, batchLabel, ...terms } = submission;
  const shared = {
    keepMs: String(keepMs),
    maxAttempts: String(maxAttempts),
    maxStoredBytes: String(terms.maxStoredBytes),
    requestId,
    batch: batchId,
  };
  const jobs = submission.jobs.map(encodeJob);
  const timeoutMs = answerWithinMs + jobs.length;
  // As JSON, since Redis's own parser refuses some text that JavaScript's strings can hold.
  const label = JSON.stringify(batchLabel);
  const args = { ...terms, label, shared, jobs, notAfter: ledger.now() + timeoutMs - 100 };
  return decodeReply(await ledger.run(submitScript, args, timeoutMs), submission);
}
