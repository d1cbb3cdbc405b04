import type { Logger } from 'pino';
import type { ConnectedConfig } from '../config/load.js';
import {
  type Claim,
  type Claimed,
  type ClaimTerms,
  claimJobs,
  type Ending,
  isRetry,
  type Outcome,
  reportProgress,
  reserveBytes,
  settleJobs,
} from '../queue/claims.js';
import type { Ledger } from '../queue/ledger.js';
import { poolOf, wishOf } from '../queue/routing.js';
import { TurnTaker } from '../queue/turns.js';
import { gathered } from '../runtime/gather.js';
import { pause, repeat, tickMs } from '../runtime/repeat.js';
import { codeOf, messageOf, ServiceError } from '../spec/errors.js';
import type { Device, WorkerInfo } from '../spec/resources.js';
import { explainFailure } from '../store/store.js';
import { Attempt, type Bench } from './attempt.js';
import { classify } from './failures.js';
import { logOutcome } from './job-log.js';
import { Presence } from './presence.js';

/** With a deep queue of light jobs a worker holds this many, so that their syncs and round trips overlap. */
const mostLightJobs = 32;
/** Computed jobs whose outputs may still be on their way to the store when another starts. */
const mostStoring = { light: 2 * mostLightJobs, heavy: 2 };
const progressEveryMs = 100;

export interface WorkerParts {
  config: ConnectedConfig;
  ledger: Ledger;
  bench: Bench;
  describe(): Omit<WorkerInfo, 'runningJobs'>;
  /** The device's state is lost, and the process must be replaced. */
  onDeviceLost(): void;
  log: Logger;
}

interface Held {
  claim: Claim;
  abort: AbortController;
  settled: Promise<void>;
}

/** Takes jobs for one device, and records how each ends. */
export class Worker {
  readonly #parts: WorkerParts;
  readonly #device: Device;
  readonly #presence: Presence;
  readonly #leaseMs: number;
  readonly #held = new Map<string, Held>();
  readonly #draining = new AbortController();
  readonly #stopped = new AbortController();
  readonly #settle = gathered((endings: readonly Ending[]) => settleJobs(this.#parts.ledger, endings));
  #taker: TurnTaker | undefined;
  /** Turns that are under way, and the heavy jobs on the device, each with the end of its computing. */
  readonly #busy = { turns: 0, heavy: new Map<Claim, Promise<unknown>>() };
  /** A claim that may bring a retry. No other starts until it is answered. */
  #soleClaim: Promise<unknown> | undefined;
  #storeSuspect = false;
  /** Resolves when all the jobs so far have left the device. */
  #allComputed: Promise<unknown> = Promise.resolve();

  constructor(parts: WorkerParts) {
    const { id, backend, device, stats } = parts.describe();
    this.#parts = parts;
    this.#device = { backend, index: device.index, name: device.name, worker: id };
    this.#presence = new Presence(parts.ledger, backend, poolOf(backend, stats.memoryBytes), parts.log);
    this.#leaseMs = parts.config.leaseSeconds * 1000;
  }

  async start(): Promise<void> {
    const { config, log } = this.#parts;
    const lookAround = (): Promise<void> => this.#presence.lookAround(this.#leaseMs);
    await lookAround();
    this.#taker = await TurnTaker.start(config, this.#presence.pool, (count) => this.#takeTurn(count), log);
    await this.#renew();
    const onError = (error: unknown): void => log.debug(`Upkeep failed: ${messageOf(error)}`);
    void repeat(() => this.#renew(), tickMs(config.leaseSeconds), this.#stopped.signal, onError);
    void repeat(lookAround, tickMs(config.leaseSeconds), this.#draining.signal, onError);
  }

  async #renew(): Promise<void> {
    const lost = await this.#presence.renew({
      worker: { ...this.#parts.describe(), runningJobs: this.#held.size },
      draining: this.#draining.signal.aborted,
      held: [...this.#held.values()].map(({ claim }) => ({ id: claim.job.id, token: claim.token })),
      leaseMs: this.#leaseMs,
    });
    for (const token of lost) this.#held.get(token)?.abort.abort();
  }

  /** Takes up to `count` jobs, and ends when the device has room for more. Their outputs are stored meanwhile. */
  async #takeTurn(count: number): Promise<void> {
    await this.#untilStoreWorks();
    while (this.#soleClaim) await this.#soleClaim;
    const busy = this.#busy;
    const { seats } = this.#parts.bench.line;
    if (this.#draining.signal.aborted || busy.heavy.size >= seats || this.#holdsRetry())
      return this.#presence.passTurn(count);
    const holding = this.#holding();
    busy.turns++;
    try {
      const { claims, backlog, computed } = await this.#claim(count, holding);
      const heavy = claims.find(({ job }) => job.light !== '1');
      if (heavy)
        busy.heavy.set(
          heavy,
          computed.then(() => busy.heavy.delete(heavy)),
        );
      const unused = Math.min(count - claims.length, backlog);
      if (unused > 0) void this.#presence.passTurn(unused);
      this.#pace(count, unused > 0 ? 0 : backlog);
      if (!heavy) await computed;
      const mostHeavy = claims.length > 0 && backlog >= this.#presence.peers ? seats : 1;
      while (busy.heavy.size >= mostHeavy) await Promise.race(busy.heavy.values());
      const retryIsNext = holding === 'outputs' && claims.length === 0 && backlog > 0;
      if (retryIsNext || claims.some(isRetry)) await Promise.all(this.#settlements());
      const most = mostStoring[heavy ? 'heavy' : 'light'];
      while (this.#held.size > most + busy.heavy.size) await Promise.race(this.#settlements());
    } finally {
      busy.turns--;
    }
  }

  #holding(): ClaimTerms['holding'] {
    if (this.#busy.heavy.size > 0) return 'heavy';
    if (this.#busy.turns > 0) return 'light';
    return this.#held.size > 0 ? 'outputs' : 'nothing';
  }

  #holdsRetry(): boolean {
    return [...this.#held.values()].some(({ claim }) => isRetry(claim));
  }

  /** Claims jobs and starts them. `computed` resolves when all have left the device. */
  #claim(count: number, holding: ClaimTerms['holding']): Promise<Claimed & { computed: Promise<unknown> }> {
    const { lanes, peers } = this.#presence;
    const terms = { lanes, device: this.#device, leaseMs: this.#leaseMs, count, holding, peers };
    const started = claimJobs(this.#parts.ledger, terms).then((claimed) => ({
      ...claimed,
      computed: Promise.all(claimed.claims.map((claim) => this.#compute(claim))),
    }));
    const release = (): void => {
      this.#soleClaim = undefined;
    };
    if (holding === 'nothing') this.#soleClaim = started.then(release, release);
    return started;
  }

  /** One turn at a time, unless light jobs are queued in plenty for every worker. */
  #pace(jobsPerTurn: number, backlog: number): void {
    const share = this.#busy.heavy.size > 0 ? 0 : Math.ceil(backlog / this.#presence.peers / jobsPerTurn);
    const turns = share === 0 ? 1 : Math.min(share + this.#busy.turns, Math.ceil(mostLightJobs / jobsPerTurn));
    if (this.#taker) this.#taker.concurrency = turns;
  }

  #compute(claim: Claim): Promise<void> {
    const abort = new AbortController();
    const computed = new Promise<void>((onComputed) => {
      const settled = this.#see(claim, abort.signal, onComputed).finally(() => {
        this.#held.delete(claim.token);
        onComputed();
      });
      this.#held.set(claim.token, { claim, abort, settled });
    });
    // A job's time counts from when those before it have left the device.
    this.#allComputed = this.#allComputed.then(async () => {
      const timer = setTimeout(() => this.#failOverrun(claim, abort), this.#parts.config.maxJobSeconds * 1000);
      await computed;
      clearTimeout(timer);
    });
    return computed;
  }

  /** The failure is recorded at once, since an engine that hangs would take the process down first. */
  #failOverrun(claim: Claim, abort: AbortController): void {
    const detail = `The job ran for longer than ${this.#parts.config.maxJobSeconds} s (NFFT_MAX_JOB_SECONDS)`;
    const error = new ServiceError('time_limit_exceeded', detail);
    abort.abort(error);
    void this.#record(claim, classify(error).outcome);
  }

  #settlements(): Promise<void>[] {
    return [...this.#held.values()].map(({ settled }) => settled);
  }

  /** Sees a job through to its record in the ledger, however long Redis is away. */
  async #see(claim: Claim, signal: AbortSignal, onComputed: () => void): Promise<void> {
    const { ledger, bench, config } = this.#parts;
    let reportedAt = performance.now();
    const onProgress = (done: number, total: number): void => {
      if (done >= total || performance.now() - reportedAt < progressEveryMs) return;
      reportedAt = performance.now();
      reportProgress(ledger, claim, { done, total }).catch(() => {});
    };
    const reserve = (bytes: number): Promise<void> =>
      this.#despiteOutages(() => reserveBytes(ledger, claim, bytes, config.maxStoredBytes));
    const outcome = await new Attempt(bench, claim)
      .run({ signal, onProgress, onComputed, reserve })
      .catch((error): Outcome | Promise<Outcome> => {
        if (signal.reason instanceof ServiceError) return classify(signal.reason).outcome;
        return signal.aborted ? { kind: 'returned' } : this.#outcomeOf(error, claim, this.#logOf(claim));
      });
    await this.#record(claim, outcome);
  }

  #logOf({ job }: Claim): Logger {
    return this.#parts.log.child({ jobId: job.id, reqId: job.requestId });
  }

  async #record(claim: Claim, outcome: Outcome): Promise<void> {
    const log = this.#logOf(claim);
    try {
      if (await this.#despiteOutages(() => this.#settle({ claim, outcome })))
        logOutcome(log, outcome, this.#parts.bench.options.MILLI_SEC);
      else log.info('job dropped: it was canceled, ran past its deadline or went to another worker');
    } catch (error) {
      log.error({ err: error }, 'job not recorded: it counts as lost when its lease runs out');
    }
  }

  /** Repeats a call for as long as Redis is away. Any other error would only come again. */
  async #despiteOutages<Result>(call: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await call();
      } catch (error) {
        if (codeOf(error) !== 'queue_unavailable' || this.#stopped.signal.aborted) throw error;
      }
      await pause(250);
    }
  }

  async #outcomeOf(error: unknown, claim: Claim, log: Logger): Promise<Outcome> {
    const { outcome, broken } = classify(error);
    if (outcome.error.status >= 500) log.error({ err: error }, 'job hit a fault of the service');
    // While the whole store is away, no job is to blame.
    if (broken === 'store' && !(await this.#checkStore())) return { kind: 'returned' };
    if (broken === 'device') {
      // The jobs behind it are not to blame, and go back to the queue.
      for (const held of this.#held.values()) held.abort.abort();
      this.#parts.onDeviceLost();
    }
    if (outcome.error.code !== 'out_of_memory') return outcome;
    try {
      const lane = await this.#presence.largerLane(wishOf(claim.job.lane));
      return lane ? { kind: 'returned', lane } : outcome;
    } catch {
      return { kind: 'returned' };
    }
  }

  /** A worker without its store would fail the whole queue in seconds, so it waits instead. */
  async #untilStoreWorks(): Promise<void> {
    while (this.#storeSuspect && !this.#draining.signal.aborted) {
      await pause(1000, this.#draining.signal);
      await this.#checkStore();
    }
  }

  async #checkStore(): Promise<boolean> {
    try {
      await this.#parts.bench.store.check();
      this.#storeSuspect = false;
    } catch (error) {
      this.#storeSuspect = true;
      this.#parts.log.warn(`Taking no jobs: ${explainFailure(error)}`);
    }
    return !this.#storeSuspect;
  }

  /** Takes no more jobs and lets those in hand end. After `patienceMs` they go back to the queue instead. */
  async drain(patienceMs: number): Promise<void> {
    this.#draining.abort();
    this.#parts.log.info({ jobs: this.#held.size }, 'worker draining');
    this.#renew().catch(() => {});
    void this.#taker?.close().catch(() => {});
    const idle = async (): Promise<void> => {
      while ((this.#held.size > 0 || this.#busy.turns > 0) && !this.#stopped.signal.aborted) await pause(10);
    };
    await Promise.race([idle(), pause(patienceMs)]);
    for (const { abort } of this.#held.values()) abort.abort();
    await Promise.race([idle(), pause(5000)]);
    await this.#renew().catch(() => {});
    this.#stopped.abort();
  }
}
