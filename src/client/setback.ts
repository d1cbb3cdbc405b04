const firstPauseMs = 10_000;
const longestPauseMs = 600_000;

/** Remembers that something did not work, and for longer each time that it still does not. */
export class Setback {
  #pauseMs = 0;
  #untilMs = Number.NEGATIVE_INFINITY;

  get holds(): boolean {
    return performance.now() < this.#untilMs;
  }

  /** Whether it is so long ago that it says nothing of the next try. */
  get isForgotten(): boolean {
    return performance.now() > this.#untilMs + longestPauseMs;
  }

  note(): void {
    // Tries that were made together count as one.
    if (this.holds) return;
    this.#pauseMs = Math.min(4 * this.#pauseMs || firstPauseMs, longestPauseMs);
    this.#untilMs = performance.now() + this.#pauseMs;
  }

  clear(): void {
    this.#pauseMs = 0;
    this.#untilMs = Number.NEGATIVE_INFINITY;
  }
}
