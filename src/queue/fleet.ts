/** The workers that are up, and the jobs that wait for them. */
import type { WorkerInfo } from '../spec/resources.js';
import { type Ledger, list, script } from './ledger.js';

export interface Fleet {
  workers: WorkerInfo[];
  /** A pool stays live for one lease after its last heartbeat, so `auto` jobs wait out a GPU worker's restart. */
  livePools: string[];
  /** Also those that were up within the hour, so that a restart or a reboot makes jobs wait, not fail. */
  knownPools: string[];
  /** Queued jobs by lane. */
  backlog: Record<string, number>;
  runningJobs: number;
}

export const poolMemoryMs = 3600_000;

const fleetScript = script(
  'fleet',
  /* lua */ `
  local workers, backlog = {}, {}
  for i, id in ipairs(call('ZRANGEBYSCORE', key('worker-expiry'), now, '+inf')) do
    workers[i] = call('HGET', key('workers'), id)
  end
  local flat = call('HGETALL', key('backlog'))
  for i = 1, #flat, 2 do backlog[flat[i]] = tonumber(flat[i + 1]) end
  return {
    workers = workers, backlog = backlog, runningJobs = call('ZCARD', key('leases')),
    livePools = call('ZRANGEBYSCORE', key('pools'), now, '+inf'),
    knownPools = call('ZRANGEBYSCORE', key('pools'), now - ${poolMemoryMs}, '+inf') }`,
);

export async function readFleet(ledger: Ledger): Promise<Fleet> {
  const reply = await ledger.run<Omit<Fleet, 'workers'> & { workers: string[] }>(fleetScript, {});
  const workers: Fleet['workers'] = list(reply.workers).map((text) => JSON.parse(text));
  workers.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  return { ...reply, workers, livePools: list(reply.livePools), knownPools: list(reply.knownPools) };
}

const heartbeatScript = script(
  'heartbeat',
  /* lua */ `
  if args.worker then
    call('HSET', key('workers'), args.id, args.worker)
    call('ZADD', key('worker-expiry'), now + args.leaseMs, args.id)
    call('ZADD', key('pools'), now + args.leaseMs, args.pool)
  else
    call('ZADD', key('worker-expiry'), 0, args.id)
  end
  local lost = {}
  for _, held in ipairs(args.held) do
    local state = redis.pcall('HMGET', key('job', held.id), 'status', 'token')
    if heldBy({ status = state[1], token = state[2] }, held.token) then
      call('ZADD', key('leases'), now + args.leaseMs, held.id)
    else
      lost[#lost + 1] = held.token
    end
  end
  return lost`,
);

export interface Heartbeat {
  worker: WorkerInfo;
  pool: string;
  /** A draining worker keeps its jobs, but no longer counts as up. */
  draining: boolean;
  held: { id: string; token: string }[];
  leaseMs: number;
}

/** Renews a worker's leases, and returns the tokens of the jobs that are no longer its own. */
export async function sendHeartbeat(
  ledger: Ledger,
  { worker, pool, draining, held, leaseMs }: Heartbeat,
): Promise<string[]> {
  const args = { id: worker.id, worker: draining ? undefined : JSON.stringify(worker), pool, held, leaseMs };
  return list(await ledger.run<string[]>(heartbeatScript, args, leaseMs));
}

const retireScript = script(
  'retire-worker',
  /* lua */ `
  call('ZADD', key('worker-expiry'), 0, args.id)
  for _, id in ipairs(call('ZRANGE', key('leases'), 0, -1)) do
    withJob(id, function(job)
      if job.worker == args.id then retry(job, { cause = 'lost' }) end
    end)
  end`,
);

/** Frees the jobs of a worker that is known to be dead, without waiting for its leases to run out. */
export function retireWorker(ledger: Ledger, id: string): Promise<void> {
  return ledger.run(retireScript, { id });
}
