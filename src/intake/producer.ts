import type { Readable } from 'node:stream';
import { type Logger, pino } from 'pino';
import { fileBytes } from '../arrays/npy.js';
import { type ConnectedConfig, loadConfig } from '../config/load.js';
import type { Config } from '../config/settings.js';
import { localOwner, ownerName, redisUrl } from '../config/values.js';
import { describeArray, findArray } from '../queue/arrays.js';
import { JobEvents } from '../queue/events.js';
import { findJob } from '../queue/jobs.js';
import { Ledger } from '../queue/ledger.js';
import { storeRecords } from '../queue/store-records.js';
import { found } from '../spec/errors.js';
import type { AcceptedBatch, Job, StoredArray } from '../spec/resources.js';
import type { JobSpec } from '../spec/spec.js';
import { openStore } from '../store/open.js';
import type { Store } from '../store/store.js';
import { Intake } from './intake.js';

/** Other settings, such as the limits, come from the NFFT_ variables unless they are given here. */
export interface ProducerOptions extends Partial<Config> {
  redisUrl: string;
  /** The same store as the workers use. */
  storeUrl: string;
  /** The name of the key that sees these jobs over HTTP; by default that of a service without keys. */
  owner?: string;
  log?: Logger;
}

/** Submits straight to the queue, with the API's checks, for a pipeline that can reach Redis and the store. */
export class Producer {
  readonly #owner: string;
  readonly #ledger: Ledger;
  readonly #events: JobEvents;
  readonly #store: Store;
  readonly #intake: Intake;

  private constructor(owner: string, parts: { ledger: Ledger; events: JobEvents; store: Store; intake: Intake }) {
    this.#owner = owner;
    this.#ledger = parts.ledger;
    this.#events = parts.events;
    this.#store = parts.store;
    this.#intake = parts.intake;
  }

  static async connect({
    owner = localOwner,
    log = pino({ level: 'silent' }),
    ...settings
  }: ProducerOptions): Promise<Producer> {
    const name = ownerName(owner);
    const config: ConnectedConfig = { ...loadConfig(), ...settings, redisUrl: redisUrl(settings.redisUrl) };
    const ledger = await Ledger.connect(config, log);
    const store = await openStore(config, storeRecords(ledger)).catch((error) => {
      ledger.close();
      throw error;
    });
    const events = await JobEvents.connect(config, ledger, log);
    return new Producer(name, { ledger, events, store, intake: new Intake(config, ledger, store) });
  }

  /** Stores the bytes of a .npy file. */
  async storeArray(file: Buffer | AsyncIterable<Buffer>): Promise<StoredArray> {
    const caller = { owner: this.#owner };
    const chunks = Buffer.isBuffer(file) ? [file].values() : file[Symbol.asyncIterator]();
    const array = await this.#intake.keepArray(
      caller,
      await this.#intake.receive(caller, chunks).finally(() => chunks.return?.()),
    );
    return { ...describeArray(array), expiresAt: array.expiresAt };
  }

  /** Streams an array's .npy file. */
  async readArray(id: string): Promise<Readable> {
    const array = await findArray(this.#ledger, this.#owner, id);
    return this.#store.read(id, { start: 0, end: fileBytes(array) - 1 });
  }

  submit(spec: JobSpec, idempotencyKey?: string): Promise<Job> {
    return this.#intake.submitJob({ owner: this.#owner, idempotencyKey }, spec);
  }

  submitBatch(jobs: JobSpec[], idempotencyKey?: string, label?: string): Promise<AcceptedBatch> {
    return this.#intake.submitBatch({ owner: this.#owner, idempotencyKey }, { jobs, label });
  }

  /** Resolves with the job once it has ended, in whatever way, or as it stands when `signal` aborts. */
  async wait(id: string, signal: AbortSignal = new AbortController().signal): Promise<Job> {
    return this.#events.follow(this.#owner, found(await findJob(this.#ledger, this.#owner, id), 'job', id), signal);
  }

  async close(): Promise<void> {
    this.#events.close();
    await this.#store.close().finally(() => this.#ledger.close());
  }
}
