import { EventEmitter } from 'node:events';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { connect, type RedisAddress } from '../redis/connection.js';
import { hasEnded, type Job } from '../spec/resources.js';
import { decodeJob } from './job-record.js';
import { findJob } from './jobs.js';
import type { Ledger } from './ledger.js';
import { eventChannel } from './prelude.js';

const pollMs = 1000;

/** A connection that emits `message` for each announcement on a channel. */
export async function subscribe(address: RedisAddress, channel: string, log: Logger): Promise<Redis> {
  const subscriber = await connect(address, { maxRetriesPerRequest: null }, log.child({}, { level: 'error' }));
  await subscriber.subscribe(channel);
  return subscriber;
}

/** Changes to jobs, as the ledger announces them. */
export class JobEvents {
  readonly #subscriber: Redis;
  readonly #ledger: Ledger;
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  private constructor(subscriber: Redis, ledger: Ledger, log: Logger) {
    this.#subscriber = subscriber;
    this.#ledger = ledger;
    subscriber.on('message', (_channel: string, message: string) => {
      try {
        this.#dispatch(message);
      } catch (error) {
        log.warn({ err: error }, 'An event could not be read');
      }
    });
  }

  static async connect(address: RedisAddress, ledger: Ledger, log: Logger): Promise<JobEvents> {
    return new JobEvents(await subscribe(address, eventChannel, log), ledger, log);
  }

  #dispatch(message: string): void {
    const job = decodeJob(JSON.parse(message));
    if (hasEnded(job)) this.#emitter.emit('ended', job);
    this.#emitter.emit(job.id, job);
  }

  /** Of every owner. */
  onEnded(listener: (job: Job) => void): void {
    this.#emitter.on('ended', listener);
  }

  /**
   * Resolves with a job's last state once it ends or vanishes, or `signal` aborts. `onChange` hears of each step of a
   * job that came from `watchJob`.
   * Announcements are lost during a reconnect, so the job is also read every second.
   */
  follow(owner: string, known: Job, signal: AbortSignal, onChange?: (job: Job) => void): Promise<Job> {
    if (hasEnded(known) || signal.aborted) return Promise.resolve(known);
    return new Promise((resolve) => {
      let last = known;
      let updates = 0;
      const stop = (): void => {
        updates++;
        clearInterval(timer);
        this.#emitter.off(known.id, update);
        signal.removeEventListener('abort', stop);
        resolve(last);
      };
      const update = (job: Job): void => {
        updates++;
        last = job;
        onChange?.(job);
        if (hasEnded(job)) stop();
      };
      const poll = async (): Promise<void> => {
        const before = updates;
        const job = await findJob(this.#ledger, owner, known.id).catch(() => last);
        // An announcement that came meanwhile may be newer than this reading.
        if (updates !== before) return;
        if (job) update(job);
        else stop();
      };
      const timer = setInterval(() => void poll(), pollMs);
      this.#emitter.on(known.id, update);
      signal.addEventListener('abort', stop);
      // The job may have changed since it was read.
      void poll();
    });
  }

  close(): void {
    this.#subscriber.disconnect();
  }
}
