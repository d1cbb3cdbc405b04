/** What falls due with time. Any number of processes may run these at once. */
import { poolMemoryMs } from './fleet.js';
import { jobsPerScript } from './jobs.js';
import { type Ledger, list, script } from './ledger.js';

const dueScript = script(
  'settle-due',
  /* lua */ `
  -- After a silence it was Redis that was away, or everyone: give the workers time to renew.
  local last = tonumber(call('GETSET', key('last-upkeep'), now) or 0)
  if now - last > args.leaseMs / 2 then
    for _, id in ipairs(call('ZRANGEBYSCORE', key('leases'), '-inf', now + args.leaseMs)) do
      call('ZADD', key('leases'), now + args.leaseMs, id)
    end
  end

  local more = false
  local function eachDue(index, handle)
    local ids = call('ZRANGEBYSCORE', key(index), '-inf', now, 'LIMIT', 0, args.count)
    for _, id in ipairs(ids) do
      call('ZREM', key(index), id)
      handle(id)
    end
    more = more or #ids == args.count
  end
  eachDue('deadlines', function(id) failIfLate(load('job', id)) end)
  eachDue('leases', function(id) retry(load('job', id), { cause = 'lost' }) end)
  eachDue('job-expiry', function(id) forget(load('job', id)) end)
  eachDue('array-expiry', deleteArray)
  eachDue('worker-expiry', function(id) call('HDEL', key('workers'), id) end)
  call('ZREMRANGEBYSCORE', key('pools'), '-inf', now - ${poolMemoryMs})
  return more`,
);

/** Fails late jobs, frees those of vanished workers, and drops what has expired. */
export async function settleDue(ledger: Ledger, leaseMs: number): Promise<void> {
  while (await ledger.run<boolean>(dueScript, { leaseMs, count: jobsPerScript })) {
    // One script does a bounded share, and other callers get in between.
  }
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

const unrecordedScript = script(
  'unrecorded',
  /* lua */ `
  local unknown = {}
  for _, id in ipairs(args.ids) do
    if call('EXISTS', key('array', id)) == 0 then unknown[#unknown + 1] = id end
  end
  return unknown`,
);

export async function unrecordedArrays(ledger: Ledger, ids: string[]): Promise<string[]> {
  return list(await ledger.run<string[]>(unrecordedScript, { ids }));
}
