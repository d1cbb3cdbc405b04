import { codeOf, ServiceError } from '../spec/errors.js';
import type { EngineRequest } from '../spec/spec.js';
import type { Engine, EngineResult, Terms } from './addon-types.js';
import { DeviceShares, jobs, type Party } from './device-shares.js';

/** How long an engine may take to notice a cancel before it counts as hung. */
const cancelGraceMs = 15_000;
/** Between two steps a job may wait for the device a few times, each time for one other job. */
const mostOvertaken = 8;

export interface EngineJob {
  id: string;
  /** Set for a call. */
  caller?: { owner: string; terms: Terms };
  /** No other job may be on the device with it. */
  alone?: boolean;
  signal: AbortSignal;
  onProgress: (done: number, total: number) => void;
  /** It has an engine. May be called more than once. */
  onStart?: () => void;
  /** All the jobs that came before it have left the device. May be called more than once. */
  onOldest?: () => void;
}

interface Waiter {
  job: EngineJob;
  party: Party;
  admit: (run: Run) => void;
}

interface Run {
  job: EngineJob;
  party: Party;
  engine: Engine;
  /** Takes the time that it worked. */
  charge: (ms: number) => void;
  hadCompany: boolean;
  /** Jobs that have ended beside it since its own last step. */
  overtaken: number;
  watchdog?: NodeJS.Timeout;
}

/** Unlike the time that passed, this leaves out waits for the other engine. It is 0 where steps were not timed. */
function workedMs(result: EngineResult | undefined): number {
  return Object.values(result?.timings ?? {}).reduce((sum, ms) => sum + ms, 0);
}

/** Hands a device's engines one job each, because `cancel` stops all that an engine holds, and watches for a hang. */
export class EngineGroup {
  readonly size: number;
  readonly #idle: Engine[];
  readonly #hangMs: number;
  readonly #onHang: (jobId: string) => void;
  readonly #running = new Set<Run>();
  readonly #waiting = new Set<Waiter>();
  readonly #shares = new DeviceShares();
  #delay: NodeJS.Timeout | undefined;

  constructor(engines: Engine[], hangMs: number, onHang: (jobId: string) => void) {
    this.size = engines.length;
    this.#idle = [...engines];
    this.#hangMs = hangMs;
    this.#onHang = onHang;
  }

  async run(job: EngineJob, request: EngineRequest): Promise<EngineResult> {
    const run = await this.#wait(job);
    const startedAt = performance.now();
    job.onStart?.();
    let result: EngineResult | undefined;
    try {
      result = await this.#watch(run, request);
      return result;
    } catch (error) {
      if (codeOf(error) !== 'out_of_memory' || !run.hadCompany) throw error;
    } finally {
      run.charge(workedMs(result) || performance.now() - startedAt);
      this.#running.delete(run);
      this.#idle.push(run.engine);
      for (const other of this.#running) other.overtaken++;
      this.#noteProgress();
      this.#admit();
    }
    // Each job plans for all of the device's memory.
    return this.run({ ...job, alone: true }, request);
  }

  /** A job waits for as long as it takes. A call gives up at the end of its patience, or when it is canceled. */
  #wait(job: EngineJob): Promise<Run> {
    return new Promise((resolve, reject) => {
      const waiter = { job, party: job.caller?.owner ?? jobs, admit: resolve };
      this.#waiting.add(waiter);
      this.#admit();
      if (!job.caller || !this.#waiting.has(waiter)) return;
      const giveUp = (): void => {
        if (!this.#waiting.delete(waiter)) return;
        reject(job.signal.reason ?? new ServiceError('call_refused', 'The device is busy'));
        this.#admit();
      };
      const timer = setTimeout(giveUp, job.caller.terms.patienceMs);
      job.signal.addEventListener('abort', giveUp);
      waiter.admit = (run) => {
        clearTimeout(timer);
        resolve(run);
      };
    });
  }

  #admit(): void {
    clearTimeout(this.#delay);
    while (this.#waiting.size > 0 && this.#idle.length > 0) {
      const waiter = this.#shares.choose([...this.#waiting]);
      const { job, party, admit } = waiter;
      if ([...this.#running].some((other) => job.alone || other.job.alone)) break;
      const delayMs = job.caller ? 0 : this.#shares.jobDelayMs([...this.#running].map((run) => run.party));
      if (delayMs > 0) {
        this.#delay = setTimeout(() => this.#admit(), delayMs);
        break;
      }
      this.#waiting.delete(waiter);
      const engine = this.#idle.pop() as Engine;
      const run = { job, party, engine, charge: this.#shares.start(party), hadCompany: false, overtaken: 0 };
      this.#running.add(run);
      for (const each of this.#running) each.hadCompany ||= this.#running.size > 1;
      admit(run);
    }
    const [oldest] = this.#running;
    oldest?.job.onOldest?.();
  }

  /** A job that waits for another's steps does not hang. */
  #noteProgress(): void {
    for (const { job, overtaken, watchdog } of this.#running) {
      if (!job.signal.aborted && overtaken <= mostOvertaken) watchdog?.refresh();
    }
  }

  async #watch(run: Run, request: EngineRequest): Promise<EngineResult> {
    const { id, signal, onProgress, caller } = run.job;
    signal.throwIfAborted();
    run.watchdog = setTimeout(this.#onHang, this.#hangMs, id);
    const cancel = (): void => {
      run.engine.cancel();
      clearTimeout(run.watchdog);
      run.watchdog = setTimeout(this.#onHang, Math.min(this.#hangMs, cancelGraceMs), id);
    };
    const report = (done: number, total: number): void => {
      run.overtaken = 0;
      this.#noteProgress();
      onProgress(done, total);
    };
    signal.addEventListener('abort', cancel);
    try {
      return await run.engine.run(request, report, caller?.terms);
    } finally {
      clearTimeout(run.watchdog);
      signal.removeEventListener('abort', cancel);
    }
  }
}
