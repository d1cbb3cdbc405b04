import { codeOf } from '../spec/errors.js';
import type { Engine, EngineRequest, EngineResult } from './addon-types.js';

/** How long an engine may take to notice a cancel before it counts as hung. */
const cancelGraceMs = 15_000;
/** Between two steps a job may wait for the device a few times, each time for one other job. */
const mostTurnsLost = 8;

export interface LineJob {
  id: string;
  /** No other job may be on the device with it. */
  alone?: boolean;
  signal: AbortSignal;
  onProgress: (done: number, total: number) => void;
}

interface Seat {
  job: LineJob;
  engine: Engine;
  hadCompany: boolean;
  /** Jobs that have ended beside it since its own last step. */
  overtaken: number;
  watchdog?: NodeJS.Timeout;
}

/** Hands a device's engines one job each, because `cancel` stops all that an engine holds, and watches for a hang. */
export class EngineLine {
  readonly seats: number;
  readonly #idle: Engine[];
  readonly #hangMs: number;
  readonly #onHang: (jobId: string) => void;
  readonly #taken = new Set<Seat>();
  readonly #waiting: { job: LineJob; admit: (seat: Seat) => void }[] = [];

  constructor(engines: Engine[], hangMs: number, onHang: (jobId: string) => void) {
    this.seats = engines.length;
    this.#idle = [...engines];
    this.#hangMs = hangMs;
    this.#onHang = onHang;
  }

  async run(job: LineJob, request: EngineRequest): Promise<EngineResult> {
    const seat = await new Promise<Seat>((admit) => {
      this.#waiting.push({ job, admit });
      this.#admit();
    });
    try {
      return await this.#watch(seat, request);
    } catch (error) {
      if (codeOf(error) !== 'out_of_memory' || !seat.hadCompany) throw error;
    } finally {
      this.#taken.delete(seat);
      this.#idle.push(seat.engine);
      for (const other of this.#taken) other.overtaken++;
      this.#noteProgress();
      this.#admit();
    }
    // Each job plans for all of the device's memory.
    return this.run({ ...job, alone: true }, request);
  }

  #admit(): void {
    while (this.#waiting.length > 0) {
      const [{ job, admit }] = this.#waiting;
      const clashes = [...this.#taken].some((other) => job.alone || other.job.alone);
      const engine = clashes ? undefined : this.#idle.pop();
      if (!engine) return;
      this.#waiting.shift();
      const seat = { job, engine, hadCompany: false, overtaken: 0 };
      this.#taken.add(seat);
      for (const each of this.#taken) each.hadCompany ||= this.#taken.size > 1;
      admit(seat);
    }
  }

  /** A job that waits for another's steps does not hang. */
  #noteProgress(): void {
    for (const { job, overtaken, watchdog } of this.#taken) {
      if (!job.signal.aborted && overtaken <= mostTurnsLost) watchdog?.refresh();
    }
  }

  async #watch(seat: Seat, request: EngineRequest): Promise<EngineResult> {
    const { id, signal, onProgress } = seat.job;
    signal.throwIfAborted();
    seat.watchdog = setTimeout(this.#onHang, this.#hangMs, id);
    const cancel = (): void => {
      seat.engine.cancel();
      clearTimeout(seat.watchdog);
      seat.watchdog = setTimeout(this.#onHang, Math.min(this.#hangMs, cancelGraceMs), id);
    };
    signal.addEventListener('abort', cancel);
    try {
      return await seat.engine.run(request, (done, total) => {
        seat.overtaken = 0;
        this.#noteProgress();
        onProgress(done, total);
      });
    } finally {
      clearTimeout(seat.watchdog);
      signal.removeEventListener('abort', cancel);
    }
  }
}
