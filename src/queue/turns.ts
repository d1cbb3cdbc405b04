/**
 * BullMQ hands the work out. Each pool has a BullMQ queue, and each accepted job puts a turn in it; the jobs of a
 * large batch share turns. The worker that gets a turn asks the ledger which job is next, since BullMQ's own order
 * cannot be fair between keys. A spare turn finds no job and costs little, and workers replace a lost one, so a turn
 * need not be added atomically with its job.
 */
import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { gathered } from '../runtime/gather.js';
import { messageOf } from '../spec/errors.js';
import { connect, type RedisAddress } from './connection.js';
import { jobsPerScript } from './jobs.js';
import type { Ledger } from './ledger.js';
import { letBullPastMemoryLimit } from './memory-limit.js';
import { keyPrefix } from './prelude.js';

const prefix = `${keyPrefix}:bull`;
const opts = { removeOnComplete: true, removeOnFail: true, stackTraceLimit: 0 };

const mostJobsPerTurn = 16;

/** A batch's jobs share turns, as long as that leaves enough turns for many workers. */
function sharedTurnSize(count: number): number {
  return Math.min(mostJobsPerTurn, Math.ceil(count / 64));
}

export class Turns {
  readonly #ledger: Ledger;
  readonly #log: Logger;
  readonly #queues = new Map<string, Queue>();

  constructor(ledger: Ledger, log: Logger) {
    this.#ledger = ledger;
    this.#log = log;
  }

  #queueOf(pool: string): Queue {
    let queue = this.#queues.get(pool);
    if (!queue) {
      const settings = { skipWaitingForReady: true, skipVersionCheck: true, streams: { events: { maxLen: 100 } } };
      queue = new Queue(pool, { connection: this.#ledger.redis, prefix, ...settings });
      // The ledger's connection reports its own errors.
      queue.on('error', () => {});
      this.#queues.set(pool, queue);
    }
    return queue;
  }

  /** Adds turns for `count` jobs, each good for up to `jobsPerTurn` of them. Never rejects. */
  async add(pool: string, count: number, jobsPerTurn = sharedTurnSize(count)): Promise<void> {
    const queue = this.#queueOf(pool);
    try {
      const turns = Array.from({ length: Math.ceil(count / jobsPerTurn) }, (_, index) => ({
        name: 'turn',
        data: Math.min(jobsPerTurn, count - index * jobsPerTurn),
        opts,
      }));
      // ioredis takes a tenth of a millisecond to set up the pipeline of a bulk.
      if (turns.length === 1) await queue.add('turn', count, opts);
      else while (turns.length > 0) await queue.addBulk(turns.splice(0, jobsPerScript));
    } catch (error) {
      this.#log.debug(`Turns were not added, and are left to the workers: ${messageOf(error)}`);
      // A queue that was made while Redis was away never recovers.
      if (this.#queues.get(pool) === queue) this.#queues.delete(pool);
      await queue.close().catch(() => {});
    }
  }

  /** Adds one job's turn at the end of this turn of the event loop. Light jobs that arrive together share one. */
  addSoon(pool: string, light: boolean): void {
    void this.#addGathered({ pool, light });
  }

  readonly #addGathered = gathered(async (jobs: readonly { pool: string; light: boolean }[]) => {
    for (const pool of new Set(jobs.map((job) => job.pool))) {
      const count = (light: boolean): number => jobs.filter((job) => job.pool === pool && job.light === light).length;
      void this.add(pool, count(true), mostJobsPerTurn);
      void this.add(pool, count(false), 1);
    }
    return [...jobs];
  });

  /** Adds turns for jobs that have none: those that are retried or rerouted, or whose submitter died. */
  async topUp(pool: string, backlog: number): Promise<void> {
    if (backlog === 0) return;
    const waiting = await this.#queueOf(pool)
      .getWaitingCount()
      .catch(() => 0);
    if (waiting === 0) await this.add(pool, Math.min(backlog, 10 * jobsPerScript));
  }
}

/** Calls `takeTurn` for each turn of a pool, as many at a time as `concurrency` says. */
export class TurnTaker {
  readonly #redis: Redis;
  readonly #worker: Worker;

  private constructor(redis: Redis, worker: Worker) {
    this.#redis = redis;
    this.#worker = worker;
  }

  static async start(
    address: RedisAddress,
    pool: string,
    takeTurn: (jobs: number) => Promise<void>,
    log: Logger,
  ): Promise<TurnTaker> {
    const connection = await connect(address, { maxRetriesPerRequest: null }, log.child({}, { level: 'error' }));
    letBullPastMemoryLimit(connection);
    const worker = new Worker<number>(pool, ({ data }) => takeTurn(data), {
      connection,
      prefix,
      runRetryDelay: 250,
      drainDelay: 2,
    });
    worker.on('error', (error) => log.debug(`BullMQ: ${messageOf(error)}`));
    return new TurnTaker(connection, worker);
  }

  set concurrency(turns: number) {
    this.#worker.concurrency = turns;
  }

  /** Takes no more turns. */
  async close(): Promise<void> {
    await this.#worker.close();
    this.#redis.disconnect();
  }
}
