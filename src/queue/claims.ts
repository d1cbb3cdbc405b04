/**
 * A worker's side of the ledger. Each attempt at a job has a token, and only the holder of the current token can
 * end the job, so a job ends once however many workers have tried it.
 */
import { randomUUID } from 'node:crypto';
import { type Problem, ServiceError } from '../spec/errors.js';
import type { Device, Progress } from '../spec/resources.js';
import type { ArrayRecord } from '../store/ingest.js';
import { type ArrayFields, encodeArray, storageQuotaError } from './arrays.js';
import type { JobFields, JobResult } from './job-record.js';
import { type Ledger, list, script } from './ledger.js';

/** Nobody waits on a worker's calls, and giving up on a slow claim would waste an attempt. */
const patienceMs = 60_000;

export interface Claim {
  token: string;
  job: JobFields;
  arrays: ArrayFields[];
}

/** Such a job may be what ended its last worker, so a worker holds no other with it, from its claim to its end. */
export function isRetry({ job }: Claim): boolean {
  return Number(job.attempts) > 1;
}

export interface ClaimTerms {
  lanes: string[];
  device: Device;
  leaseMs: number;
  count: number;
  /**
   * What the worker holds: `outputs` are jobs that have left the device and are not yet settled. Beside any job it
   * takes only first attempts, and beside light jobs only light ones.
   */
  holding: 'nothing' | 'outputs' | 'light' | 'heavy';
  /** Beside a heavy job it takes another only while one waits for each of this many workers. */
  peers: number;
}

const claimScript = script(
  'claim',
  /* lua */ `
  -- Owners take turns; within an owner's jobs, priority and then age decide.
  local function lowest(prefix, suffix)
    local best, bestLane
    for _, lane in ipairs(args.lanes) do
      local head = call('ZRANGE', key(prefix, lane, unpack(suffix)), 0, 0, 'WITHSCORES')
      if head[1] and (not best or tonumber(head[2]) < tonumber(best[2])) then best, bestLane = head, lane end
    end
    return best and best[1], bestLane
  end
  local function backlog()
    local total = 0
    for _, lane in ipairs(args.lanes) do total = total + (call('HGET', key('backlog'), lane) or 0) end
    return total
  end
  local claims, arrays = {}, {}
  -- Says whether the worker may take more.
  local function claim(job)
    local heavy = job.light ~= '1'
    if args.holding ~= 'nothing' and tonumber(job.attempts) > 0 then return false end
    if args.holding == 'heavy' and backlog() < args.peers then return false end
    if heavy and (args.holding == 'light' or #claims > 0) or failIfLate(job) then return false end

    for id in job.inputs:gmatch('%S+') do arrays[id] = arrays[id] or shown(load('array', id)) end
    move(job, 'running', { token = args.token .. job.id, worker = args.worker, device = args.device, startedAt = now,
      attempts = job.attempts + 1, progress = '' })
    call('ZADD', key('leases'), now + args.leaseMs, job.id)
    local served = call('INCR', key('sequence'))
    call('HSET', key('owner', job.owner), 'served', served)
    for _, lane in ipairs(args.lanes) do call('ZADD', key('owners', lane), 'XX', served, job.owner) end
    claims[#claims + 1] = job
    return not heavy
  end
  for _ = 1, args.count do
    local owner = lowest('owners', {})
    if not owner then break end
    local id, lane = lowest('ready', { owner })
    local ok, more = withJob(id, claim)
    if not ok then dequeue({ id = id, lane = lane, owner = owner }) elseif not more then break end
  end
  return { jobs = claims, arrays = arrays, backlog = backlog() }`,
);

export interface Claimed {
  claims: Claim[];
  /** How many jobs remain in the lanes. */
  backlog: number;
}

/** Takes the next jobs of these lanes: one heavy job, or up to `count` light ones. */
export async function claimJobs(ledger: Ledger, { device, ...terms }: ClaimTerms): Promise<Claimed> {
  const args = { ...terms, token: randomUUID(), worker: device.worker, device: JSON.stringify(device) };
  type Reply = { jobs: (JobFields & { token: string })[]; arrays: Record<string, ArrayFields>; backlog: number };
  const { jobs, arrays, backlog } = await ledger.run<Reply>(claimScript, args, patienceMs);
  const arraysOf = (job: JobFields): ArrayFields[] => job.inputs.split(' ').flatMap((id) => arrays[id] ?? []);
  return { claims: list(jobs).map((job) => ({ token: job.token, job, arrays: arraysOf(job) })), backlog };
}

export type Outcome =
  | { kind: 'completed'; result: JobResult; outputs: ArrayRecord[] }
  | { kind: 'failed'; error: Problem }
  /** Try again if attempts are left, else fail with this error. */
  | { kind: 'retry'; error: Problem }
  /** Back to the queue through no fault of the job's, which costs it no attempt. */
  | { kind: 'returned'; lane?: string };

const settleScript = script(
  'settle',
  /* lua */ `
  local function settle(job, ending)
    if not heldBy(job, ending.token) or failIfLate(job) then
      -- Outputs that are recorded came from this very call, sent before over a connection that broke.
      for _, array in ipairs(ending.outputs or {}) do
        if call('EXISTS', key('array', array.id)) == 0 then call('SADD', key('trash'), array.id) end
      end
      return false
    end
    if ending.kind == 'completed' then
      local own = { job.ownArrays }
      for i, array in ipairs(ending.outputs) do
        addArray(array, job.owner, job.keepMs, job.batch)
        own[i + 1] = array.id
      end
      finish(job, 'completed', { result = ending.result, ownArrays = table.concat(own, ' ') })
    elseif ending.kind == 'failed' then
      finish(job, 'failed', { error = ending.error })
    elseif ending.kind == 'retry' then
      retry(job, { error = ending.error })
    else
      move(job, 'queued', { attempts = job.attempts - 1, lane = ending.lane })
    end
    return true
  end
  local held = {}
  for i, ending in ipairs(args.endings) do
    local ok, ours = withJob(ending.id, function(job) return settle(job, ending) end)
    held[i] = ok and ours
  end
  return held`,
);

export interface Ending {
  claim: Claim;
  outcome: Outcome;
}

function encodeEnding({ claim: { job, token }, outcome }: Ending): object {
  const details =
    outcome.kind === 'completed'
      ? { result: JSON.stringify(outcome.result), outputs: outcome.outputs.map(encodeArray) }
      : 'error' in outcome && { error: JSON.stringify(outcome.error) };
  return { id: job.id, token, ...outcome, ...details };
}

/** Records how attempts ended, and says of each whether the job was still this worker's. Safe to repeat. */
export function settleJobs(ledger: Ledger, endings: readonly Ending[]): Promise<boolean[]> {
  return ledger.run(settleScript, { endings: endings.map(encodeEnding) }, patienceMs);
}

const reserveScript = script(
  'reserve',
  /* lua */ `
  local job = load('job', args.id)
  if not heldBy(job, args.token) then return { lost = true } end
  local stored, limit = storedBytes(job.owner) - job.reservedBytes, tonumber(job.maxStoredBytes or args.maxStoredBytes)
  if stored + args.bytes > limit then return { stored = stored, limit = limit } end
  addBytes(job.owner, args.bytes - job.reservedBytes)
  save('job', job, { reservedBytes = args.bytes })
  return {}`,
);

/**
 * Charges the owner for outputs that have proved larger than was known at submission, or throws `storage_quota`.
 * `maxStoredBytes` serves for a record that has none. Safe to repeat.
 */
export async function reserveBytes(ledger: Ledger, claim: Claim, bytes: number, maxStoredBytes: number): Promise<void> {
  const args = { id: claim.job.id, token: claim.token, bytes, maxStoredBytes };
  const { lost, stored, limit } = await ledger.run<{ lost?: true; stored?: number; limit: number }>(
    reserveScript,
    args,
    patienceMs,
  );
  if (lost) throw new ServiceError('canceled', "The job is no longer this worker's");
  if (stored !== undefined) throw storageQuotaError(bytes, stored, limit);
}

const progressScript = script(
  'progress',
  /* lua */ `
  local job = load('job', args.id)
  if not heldBy(job, args.token) then return end
  save('job', job, { progress = args.progress })
  announce(job)`,
);

export function reportProgress(ledger: Ledger, { job, token }: Claim, progress: Progress): Promise<void> {
  return ledger.run(progressScript, { id: job.id, token, progress: JSON.stringify(progress) });
}
