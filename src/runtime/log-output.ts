/**
 * Standard output for a log that must never hold up its process.
 *
 * Each line is written at once if there is room, so even a killed process has said its last words. Otherwise it joins
 * a bounded backlog. pino's own destinations do not serve: the synchronous one waits for the reader, and the
 * asynchronous one leaves a thread in `write`, which an exit then waits for.
 */
import { writeSync } from 'node:fs';
import { codeOf } from '../spec/errors.js';

const maxBacklogBytes = 2 ** 20;
const retryMs = 20;
const exitPatienceMs = 3000;

/**
 * Makes a write to a full pipe, socket or terminal fail with EAGAIN. The mode is shared with child processes, and
 * starting one resets it, so it is set before each use. A file has no handle, and no reader to wait for.
 */
function forbidBlocking(): void {
  (process.stdout as { _handle?: { setBlocking(blocking: boolean): void } })._handle?.setBlocking(false);
}

export class LogOutput {
  readonly #reportDropped: (count: number) => void;
  /** The rest of the line that is being written. It is never dropped, so that every line stays whole. */
  #current: Buffer | undefined;
  readonly #backlog: string[] = [];
  #backlogBytes = 0;
  #dropped = 0;
  #retry: NodeJS.Timeout | undefined;

  /** `reportDropped` is called once the reader has caught up. */
  constructor(reportDropped: (count: number) => void) {
    this.#reportDropped = reportDropped;
  }

  write(line: string): void {
    this.#backlog.push(line);
    this.#backlogBytes += Buffer.byteLength(line);
    this.#flush();
    // The oldest go, since the newest explain an exit.
    for (; this.#backlogBytes > maxBacklogBytes; this.#dropped++) this.#takeOldest();
  }

  /** Gives a slow reader a last chance. pino also calls it after a fatal line. */
  flushSync(): void {
    const deadline = performance.now() + exitPatienceMs;
    const neverNotified = new Int32Array(new SharedArrayBuffer(4));
    while (this.#flush() === 'EAGAIN' && performance.now() < deadline) Atomics.wait(neverNotified, 0, 0, retryMs);
  }

  #takeOldest(): string {
    const line = this.#backlog.shift() ?? '';
    this.#backlogBytes -= Buffer.byteLength(line);
    return line;
  }

  /** Writes all that there is room for. If an error stops it, such as a full disk, it returns the code and retries later. */
  #flush(): string | undefined {
    try {
      while (this.#current || this.#backlog.length > 0) {
        // A line at a time: a pipe keeps a short write in one piece among those of other processes.
        this.#current ??= Buffer.from(this.#takeOldest());
        forbidBlocking();
        const written = writeSync(1, this.#current);
        this.#current = written < this.#current.length ? this.#current.subarray(written) : undefined;
      }
    } catch (error) {
      this.#retry ??= setTimeout(() => this.#flush(), retryMs).unref();
      this.#retry.refresh();
      return codeOf(error);
    }
    if (this.#dropped === 0) return undefined;
    const count = this.#dropped;
    this.#dropped = 0;
    this.#reportDropped(count);
    return this.#flush();
  }
}
