/** The workers that are up, and the jobs that wait for them. */
import type { Tally } from '../calls/tally.js';
import type { WorkerInfo } from '../spec/resources.js';
import type { Lanes } from './lanes.js';
import { type Ledger, list, script } from './ledger.js';

/** How to call a worker. Only the API may see it. */
export interface CallPort {
  hosts: string[];
  port: number;
  signingKey: string;
  /** The clock by which it judges tickets, as of its last heartbeat. */
  clockMs: number;
  /** Host memory that its sessions hold. */
  memoryBytes: number;
  tally: Tally;
}

export interface Fleet {
  workers: WorkerInfo[];
  /** By worker. One that takes no calls has none. */
  callPorts: Map<string, CallPort>;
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
  for i = 1, #flat, 2 do
    local count = tonumber(flat[i + 1])
    for _, id in ipairs(call('ZRANGE', key('released', flat[i]), 0, -1)) do
      if redis.pcall('HGET', key('job', id), 'status') == 'queued' then count = count + 1 end
    end
    backlog[flat[i]] = count
  end
  return {
    workers = workers, backlog = backlog, runningJobs = call('SCARD', key('running')),
    livePools = call('ZRANGEBYSCORE', key('pools'), now, '+inf'),
    knownPools = call('ZRANGEBYSCORE', key('pools'), now - ${poolMemoryMs}, '+inf') }`,
);

export async function readFleet(ledger: Ledger): Promise<Fleet> {
  const reply = await ledger.run<Omit<Fleet, 'workers' | 'callPorts'> & { workers: string[] }>(fleetScript, {});
  const callPorts = new Map<string, CallPort>();
  const workers = list(reply.workers).map((text) => {
    const { callPort, ...worker }: Heartbeat['worker'] = JSON.parse(text);
    if (callPort) callPorts.set(worker.id, callPort);
    return worker;
  });
  workers.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  return { ...reply, workers, callPorts, livePools: list(reply.livePools), knownPools: list(reply.knownPools) };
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
    if not heldBy({ status = state[1], token = state[2] }, held.token) then table.insert(lost, held.id) end
  end
  return lost`,
);

export interface Heartbeat {
  worker: WorkerInfo & { callPort?: CallPort };
  pool: string;
  /** A draining worker keeps its jobs, but no longer counts as up. */
  draining: boolean;
  held: { id: string; token: string }[];
  leaseMs: number;
}

/** Says that a worker is up, and returns the ids of its jobs that were canceled, ran late or went to another. */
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
  return call('HKEYS', key('backlog'))`,
);

/** For a worker that is known to be dead: its jobs stall now, and not when their locks would have run out. */
export async function retireWorker(lanes: Lanes, id: string): Promise<void> {
  for (const lane of list(await lanes.ledger.run<string[]>(retireScript, { id }))) await lanes.dropLocks(lane, id);
}
