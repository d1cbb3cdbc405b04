import { codeOf } from '../spec/errors.js';
import type { EngineRequest } from '../spec/spec.js';
import type { Engine, EngineResult } from './addon-types.js';

/** How long an engine may take to notice a cancel before it counts as hung. */
const cancelGraceMs = 15_000;
/** Between two steps a job may wait for the device a few times, each time for one other job. */
const mostOvertaken = 8;

export interface EngineJob {
  id: string;
  /** No other job may be on the device with it. */
  alone?: boolean;
  signal: AbortSignal;
  onProgress: (done: number, total: number) => void;
  /** All the jobs that came before it have left the device. May be called more than once. */
  onOldest?: () => void;
}

interface Run {
  job: EngineJob;
  engine: Engine;
  hadCompany: boolean;
  /** Jobs that have ended beside it since its own last step. */
  overtaken: number;
  watchdog?: NodeJS.Timeout;
}

/** Hands a device's engines one job each, because `cancel` stops all that an engine holds, and watches for a hang. */
export class EngineGroup {
  readonly size: number;
  readonly #idle: Engine[];
  readonly #hangMs: number;
  readonly #onHang: (jobId: string) => void;
  readonly #running = new Set<Run>();
  readonly #waiting: { job: EngineJob; admit: (run: Run) => void }[] = [];

  constructor(engines: Engine[], hangMs: number, onHang: (jobId: string) => void) {
    this.size = engines.length;
    this.#idle = [...engines];
    this.#hangMs = hangMs;
    this.#onHang = onHang;
  }

  async run(job: EngineJob, request: EngineRequest): Promise<EngineResult> {
    const run = await new Promise<Run>((admit) => {
      this.#waiting.push({ job, admit });
      this.#admit();
    });
    try {
      return await this.#watch(run, request);
    } catch (error) {
      if (codeOf(error) !== 'out_of_memory' || !run.hadCompany) throw error;
    } finally {
      this.#running.delete(run);
      this.#idle.push(run.engine);
      for (const other of this.#running) other.overtaken++;
      this.#noteProgress();
      this.#admit();
    }
    // Each job plans for all of the device's memory.
    return this.run({ ...job, alone: true }, request);
  }

  #admit(): void {
    while (this.#waiting.length > 0) {
      const [{ job, admit }] = this.#waiting;
      const clashes = [...this.#running].some((other) => job.alone || other.job.alone);
      const engine = clashes ? undefined : this.#idle.pop();
      if (!engine) break;
      this.#waiting.shift();
      const run = { job, engine, hadCompany: false, overtaken: 0 };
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
    const { id, signal, onProgress } = run.job;
    signal.throwIfAborted();
    run.watchdog = setTimeout(this.#onHang, this.#hangMs, id);
    const cancel = (): void => {
      run.engine.cancel();
      clearTimeout(run.watchdog);
      run.watchdog = setTimeout(this.#onHang, Math.min(this.#hangMs, cancelGraceMs), id);
    };
    signal.addEventListener('abort', cancel);
    try {
      return await run.engine.run(request, (done, total) => {
        run.overtaken = 0;
        this.#noteProgress();
        onProgress(done, total);
      });
    } finally {
      clearTimeout(run.watchdog);
      signal.removeEventListener('abort', cancel);
    }
  }
}
