import type { Logger } from 'pino';
import { type Fleet, type Heartbeat, readFleet, sendHeartbeat } from '../queue/fleet.js';
import type { Ledger } from '../queue/ledger.js';
import { couldServe, laneAbove, laneOf, poolsServing, type Wish } from '../queue/routing.js';
import { Turns } from '../queue/turns.js';
import { recoverJobs } from '../queue/upkeep.js';
import type { Backend } from '../spec/resources.js';

/** A worker's standing among the others: that it is alive, and which lanes are its to serve. */
export class Presence {
  readonly pool: string;
  lanes: string[] = [];
  /** Live workers with the same back end, this one included. */
  peers = 1;
  readonly #ledger: Ledger;
  readonly #backend: Backend;
  readonly #turns: Turns;

  constructor(ledger: Ledger, backend: Backend, pool: string, log: Logger) {
    this.pool = pool;
    this.#ledger = ledger;
    this.#backend = backend;
    this.#turns = new Turns(ledger, log);
  }

  /** Renews the leases, and returns the tokens of the jobs that were canceled, ran late or went to another worker. */
  renew(heartbeat: Omit<Heartbeat, 'pool'>): Promise<string[]> {
    return sendHeartbeat(this.#ledger, { ...heartbeat, pool: this.pool });
  }

  async lookAround(leaseMs: number): Promise<void> {
    await recoverJobs(this.#ledger, leaseMs);
    const fleet = await readFleet(this.#ledger);
    this.#adopt(fleet);
    await this.#turns.topUp(
      this.pool,
      this.lanes.reduce((sum, lane) => sum + (fleet.backlog[lane] ?? 0), 0),
    );
  }

  #adopt({ backlog, livePools, workers }: Fleet): void {
    const lanes = new Set([laneOf('auto'), laneOf(this.#backend), ...Object.keys(backlog)]);
    this.lanes = [...lanes].filter((lane) => poolsServing(lane, [...livePools, this.pool]).includes(this.pool));
    this.peers = Math.max(1, workers.filter(({ backend }) => backend === this.#backend).length);
  }

  /** Leaves a turn for a worker that is free. */
  passTurn(jobs: number): Promise<void> {
    return this.#turns.add(this.pool, jobs, jobs);
  }

  /** Where a job that does not fit here can go, if any worker has more memory. */
  async largerLane(wish: Wish): Promise<string | undefined> {
    const lane = laneAbove(wish, this.pool);
    const { livePools } = await readFleet(this.#ledger);
    return livePools.some((pool) => couldServe(pool, lane)) ? lane : undefined;
  }
}
