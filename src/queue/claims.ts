/**
 * What a worker does with a job that it has started. Each start has a token, and only the holder of the current token
 * can end the job, so a job ends once however many workers have tried it.
 *
 * The ledger changes first and BullMQ follows. If the worker dies in between, the job stalls, and whoever fetches it
 * next finds from the ledger what is left to do.
 */
import { pause } from '../runtime/repeat.js';
import { codeOf, type Problem, ServiceError } from '../spec/errors.js';
import { hasEnded, type JobStatus, type Progress } from '../spec/resources.js';
import type { ArrayRecord } from '../store/ingest.js';
import { sharedRuns } from '../store/shared-runs.js';
import { type ArrayFields, encodeArray, storageQuotaError } from './arrays.js';
import type { JobFields, JobResult } from './job-record.js';
import { type BullJob, backoffMs, closeJob } from './lanes.js';
import { type Ledger, type Script, script } from './ledger.js';

export interface Claim {
  token: string;
  job: JobFields;
  bullJob: BullJob;
  arrays: ArrayFields[];
}

/** Repeats a script for as long as Redis is away, since giving up would waste an attempt. Other errors would only recur. */
export async function runPatiently<Reply>(ledger: Ledger, action: Script, args: object): Promise<Reply> {
  for (;;) {
    try {
      return await ledger.run<Reply>(action, args, 60_000);
    } catch (error) {
      if (codeOf(error) !== 'queue_unavailable') throw error;
    }
    await pause(250);
  }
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
      retry(job, { error = ending.error }, now + ${backoffMs})
    elseif (ending.lane or job.lane) == job.lane then
      requeue(job, job.attempts - 1, now)
    else
      move(job, 'queued', { attempts = job.attempts - 1, lane = ending.lane })
      enqueue(job.lane, job.owner, { job.rank, job.id })
    end
    return true
  end
  local states = {}
  for i, ending in ipairs(args.endings) do
    local ok, state = withJob(ending.id, function(job)
      local ours = settle(job, ending)
      return { ours = ours, status = job and job.status or 'canceled' }
    end)
    states[i] = ok and state or { ours = false, status = 'failed' }
  end
  return states`,
);

interface Ending {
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

function settleInBull({ claim: { bullJob }, outcome }: Ending, status: JobStatus): Promise<unknown> {
  if (hasEnded({ status })) return closeJob(bullJob, status);
  if (outcome.kind === 'retry') return bullJob.moveToFailed(new Error(outcome.error.detail), bullJob.token);
  const moved = outcome.kind === 'returned' && outcome.lane && outcome.lane !== bullJob.queueName;
  return moved ? closeJob(bullJob, 'moved') : bullJob.moveToWait(bullJob.token);
}

/** Records how an attempt ended, and says whether the job was still this worker's. */
export type Settle = (ending: Ending) => Promise<boolean>;

/** Attempts that end while one script is under way share the next. */
export function settlerOn(ledger: Ledger): Settle {
  const waiting: Ending[] = [];
  const settleWaiting = sharedRuns(async () => {
    const endings = waiting.splice(0);
    const args = { endings: endings.map(encodeEnding) };
    const states = await runPatiently<{ ours: boolean; status: JobStatus }[]>(ledger, settleScript, args);
    ledger.gatherWrites();
    // BullMQ refuses whatever comes from a worker that has lost the lock.
    await Promise.allSettled(endings.map((ending, index) => settleInBull(ending, states[index].status)));
    return new Set(endings.filter((_, index) => states[index].ours));
  });
  return async (ending) => {
    waiting.push(ending);
    return (await settleWaiting()).has(ending);
  };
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
 * `maxStoredBytes` serves for a record that has none.
 */
export async function reserveBytes(ledger: Ledger, claim: Claim, bytes: number, maxStoredBytes: number): Promise<void> {
  const args = { id: claim.job.id, token: claim.token, bytes, maxStoredBytes };
  type Reply = { lost?: true; stored?: number; limit: number };
  const { lost, stored, limit } = await runPatiently<Reply>(ledger, reserveScript, args);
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
