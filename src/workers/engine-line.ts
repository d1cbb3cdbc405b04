import type { Engine, EngineRequest, EngineResult } from './addon-types.js';

/** How long an engine may take to notice a cancel before it counts as hung. */
const cancelGraceMs = 15_000;

/** Hands the engine one job at a time, because its `cancel` stops all that it holds, and watches for a hang. */
export class EngineLine {
  readonly #engine: Engine;
  readonly #hangMs: number;
  readonly #onHang: (jobId: string) => void;
  #tail: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine, hangMs: number, onHang: (jobId: string) => void) {
    this.#engine = engine;
    this.#hangMs = hangMs;
    this.#onHang = onHang;
  }

  run(
    jobId: string,
    request: EngineRequest,
    signal: AbortSignal,
    onProgress: (done: number, total: number) => void,
  ): Promise<EngineResult> {
    const start = async (): Promise<EngineResult> => {
      signal.throwIfAborted();
      let watchdog = setTimeout(this.#onHang, this.#hangMs, jobId);
      let running = true;
      const cancel = (): void => {
        this.#engine.cancel();
        clearTimeout(watchdog);
        watchdog = setTimeout(this.#onHang, Math.min(this.#hangMs, cancelGraceMs), jobId);
      };
      signal.addEventListener('abort', cancel);
      try {
        return await this.#engine.run(request, (done, total) => {
          if (!running) return;
          watchdog.refresh();
          onProgress(done, total);
        });
      } finally {
        running = false;
        clearTimeout(watchdog);
        signal.removeEventListener('abort', cancel);
      }
    };
    const result = this.#tail.then(start);
    this.#tail = result.catch(() => {});
    return result;
  }
}
