/**
 * Memory for a result, made ready while the call is away. The system hands out a new array's pages at their first
 * use, which takes three times as long as copying the values; and until the answer comes, the thread pool is idle.
 */
import { closeSync, openSync } from 'node:fs';
import { poolThreads, readOnThread } from './shared-file.js';

/** Less than this is not worth waking a thread. */
export const leastFreshBytes = 2 ** 21;
/** An answer waits for at most one such step. */
const mostStepBytes = 2 ** 21;

export class FreshMemory {
  readonly #bytes: Uint8Array;
  readonly #touching: Promise<unknown>;
  #touchedBytes = 0;

  constructor(size: number) {
    this.#bytes = Buffer.allocUnsafeSlow(size);
    // Untouched memory is only slower.
    this.#touching = this.#touch().catch(() => {});
  }

  /** Stops the work, after which no thread writes to the memory. */
  async take(): Promise<Uint8Array> {
    this.#touchedBytes = this.#bytes.length;
    await this.#touching;
    return this.#bytes;
  }

  /** Reading /dev/zero is the way to have the pool's threads touch memory. One is left for the call's inputs. */
  async #touch(): Promise<void> {
    const zeros = openSync('/dev/zero', 'r');
    const threads = Math.max(poolThreads - 1, 1);
    const stepBytes = Math.min(mostStepBytes, Math.ceil(this.#bytes.length / threads));
    const work = async (): Promise<void> => {
      while (this.#touchedBytes < this.#bytes.length) {
        const step = this.#bytes.subarray(this.#touchedBytes, this.#touchedBytes + stepBytes);
        this.#touchedBytes += step.length;
        await readOnThread(zeros, step, 0, step.length, -1);
      }
    };
    await Promise.allSettled(Array.from({ length: threads }, work));
    closeSync(zeros);
  }
}
