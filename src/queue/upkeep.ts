/** What falls due with time. Any number of processes may run these at once. */
import { poolMemoryMs } from './fleet.js';
import { jobsPerScript } from './jobs.js';
import type { Lanes } from './lanes.js';
import { type Ledger, list, script } from './ledger.js';

/** Handles a bounded share of the ids that are due by a time, and says whether more may be. */
const eachDue = /* lua */ `
  local function eachDue(index, time, handle)
    local ids = call('ZRANGEBYSCORE', key(index), '-inf', time, 'LIMIT', 0, ${jobsPerScript})
    for _, id in ipairs(ids) do
      call('ZREM', key(index), id)
      guarded(id, handle, id)
    end
    return #ids == ${jobsPerScript}
  end`;

const recoverScript = script(
  'recover',
  /* lua */ `${eachDue}
  -- After a silence it was Redis that was away, or everyone. Locks that ran out meanwhile say nothing of the workers.
  if now - (call('GETSET', key('last-recovery'), now) or now) > args.leaseMs / 2 then
    for _, id in ipairs(call('SMEMBERS', key('running'))) do
      withJob(id, function(job) call('SET', key('bull', job.lane, id, 'lock'), job.worker, 'PX', args.leaseMs) end)
    end
  end
  call('ZREMRANGEBYSCORE', key('pools'), '-inf', now - ${poolMemoryMs})
  local more = eachDue('deadlines', now, function(id) withJob(id, failIfLate) end)
    or eachDue('worker-expiry', now, function(id) call('HDEL', key('workers'), id) end)
  return not more and call('HKEYS', key('backlog'))`,
);

const requeueScript = script(
  'requeue-stalled',
  /* lua */ `
  local active = {}
  for i, lane in ipairs(args.lanes) do
    -- Even a job that has ended must be fetched once more, to leave its queue.
    for _, id in ipairs(args.stalled[i]) do call('ZADD', key('released', lane), now, id) end
  end
  for _, lane in ipairs(call('HKEYS', key('backlog'))) do
    for _, id in ipairs(call('LRANGE', key('bull', lane, 'active'), 0, -1)) do active[id] = true end
  end
  local function requeueUnlessActive(ids)
    for _, id in ipairs(ids) do
      if not active[id] then
        call('SREM', key('running'), id)
        withJob(id, function(job) return job.status == 'running' and retry(job, { cause = 'lost' }, now) end)
      end
    end
  end
  requeueUnlessActive(call('SMEMBERS', key('running')))
  -- The running jobs of a release that kept leases of its own.
  requeueUnlessActive(call('ZRANGE', key('leases'), 0, -1))
  call('DEL', key('leases'))`,
);

/** Fails late jobs, has BullMQ look for stalled ones, and queues again each running job that BullMQ no longer has as active. */
export async function recoverJobs(lanes: Lanes): Promise<void> {
  const { ledger, leaseMs } = lanes;
  let names: string[] | false = false;
  // One script does a bounded share, and other callers get in between.
  while (!names) names = await ledger.run<string[] | false>(recoverScript, { leaseMs });
  const stalled = await Promise.all(list(names).map((lane) => lanes.recoverStalled(lane)));
  await ledger.run(requeueScript, { lanes: list(names), stalled });
}

const expireScript = script(
  'expire',
  /* lua */ `${eachDue}
  call('MSET', key('last-upkeep'), now, key('downtime'), downtime)

  local function expireBatch(id)
    local owner, replayKey = unpack(call('HMGET', key('batch', id), 'owner', 'replayKey'))
    if owner then call('ZREM', key('batches', owner), id) end
    if replayKey then call('DEL', key('replay', replayKey)) end
    call('UNLINK', key('batch', id), key('batch-jobs', id))
  end
  local function expireJob(id)
    local job = load('job', id)
    local expiry = expiryOf(job)
    if expiry <= uptime then return forget(job) end
    save('job', job, { expiresAt = expiry })
    call('ZADD', key('job-expiry'), expiry, id)
    for arrayId in words(job.inputs .. ' ' .. job.ownArrays) do
      local array = load('array', arrayId)
      if array then keepWith(job, array) end
    end
  end
  local function expireArray(id)
    local expiry = expiryOf(load('array', id))
    if expiry <= uptime then deleteArray(id) else call('ZADD', key('array-expiry'), expiry, id) end
  end
  -- In this order: a batch goes before any of its jobs, and a job that stays keeps its arrays.
  return eachDue('batch-expiry', uptime, expireBatch) or eachDue('job-expiry', uptime, expireJob)
    or eachDue('array-expiry', uptime, expireArray)`,
);

/** An API's upkeep, which also drops what has expired. Uptime passes only while this is called: no API, no downloads. */
export async function settleDue(lanes: Lanes): Promise<void> {
  await recoverJobs(lanes);
  while (await lanes.ledger.run<boolean>(expireScript, {})) {
    // As in recoverJobs.
  }
}

const uptimeScript = script('uptime', 'return uptime');

/** A clock in ms that stands still while the service is down. */
export function readUptime(ledger: Ledger): Promise<number> {
  return ledger.run(uptimeScript, {});
}

const trashScript = script(
  'take-trash',
  /* lua */ `
  if #args.removed > 0 then call('SREM', key('trash'), unpack(args.removed)) end
  return call('SRANDMEMBER', key('trash'), args.count)`,
);

/** An id leaves the trash only once its file is gone. */
export async function emptyTrash(ledger: Ledger, remove: (ids: string[]) => Promise<void>): Promise<void> {
  let removed: string[] = [];
  do {
    removed = list(await ledger.run<string[]>(trashScript, { removed, count: jobsPerScript }));
    await remove(removed);
  } while (removed.length > 0);
}
