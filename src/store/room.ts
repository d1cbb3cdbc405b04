/** Keeps the drafts of all processes, taken together, out of the free space that is set aside. */
import { stat, statfs } from 'node:fs/promises';
import { pause, repeat } from '../runtime/repeat.js';
import { ServiceError } from '../spec/errors.js';
import { diskCall } from './disk.js';
import { sharedRuns } from './shared-runs.js';
import { ignoreMissing } from './store.js';

/** Tells other processes this one's drafts and the bytes that they still need. Returns what theirs need on this disk. */
export type ShareDrafts = (ids: string[], bytes: number) => Promise<number>;

const shareEveryMs = 500;
/** Drafts up to this size are told to the others only later, while together they take a small part of the room. */
const smallBytes = 4 * 2 ** 20;
const mostUnsharedPart = 1 / 256;
const readingFreshMs = 100;

interface Draft {
  path: string;
  /** The size that it will reach, and how much of that the disk has given it so far. */
  bytes: number;
  written: number;
}

export class DiskRoom {
  readonly #folder: string;
  readonly #minFreeBytes: number;
  readonly #shareDrafts: ShareDrafts;
  readonly #drafts = new Map<string, Draft>();
  readonly #closing = new AbortController();
  /** What is left for new drafts, as of the last reading. */
  #room = { bytes: 0, readAt: 0 };
  #othersNeed = 0;
  #unsharedBytes = 0;
  #lastInLine: Promise<unknown> = Promise.resolve();
  readonly #refreshRoom = sharedRuns(() => this.#readRoom());

  constructor(folder: string, minFreeBytes: number, shareDrafts: ShareDrafts) {
    this.#folder = folder;
    this.#minFreeBytes = minFreeBytes;
    this.#shareDrafts = shareDrafts;
    const renew = (): Promise<void> => this.#inLine(() => this.#share(0));
    void repeat(renew, shareEveryMs, this.#closing.signal, () => {});
  }

  /** Holds room for `bytes` more at `path` until `release`, or throws `disk_full`. */
  async take(id: string, path: string, bytes: number): Promise<void> {
    const isSmall = bytes <= smallBytes;
    if (isSmall && performance.now() - this.#room.readAt > readingFreshMs) await this.#refreshRoom();
    if (isSmall && this.#unsharedBytes + bytes <= mostUnsharedPart * this.#room.bytes) {
      this.#unsharedBytes += bytes;
      return this.#hold(id, path, bytes);
    }

    // The others' figures lag behind their writes, and may include a draft that was refused.
    const askUntil = performance.now() + 3 * shareEveryMs;
    while (!(await this.#inLine(() => this.#takeExactly(id, path, bytes)))) {
      if (bytes > this.#room.bytes + this.#othersNeed || performance.now() > askUntil) {
        const room = Math.max(0, this.#room.bytes);
        throw new ServiceError(
          'disk_full',
          `The store's disk has room for ${room} bytes, and the array takes ${bytes}`,
        );
      }
      await pause(50 + 200 * Math.random());
    }
  }

  sizeOf(id: string): number {
    return this.#drafts.get(id)?.bytes ?? 0;
  }

  release(id: string): void {
    this.#drafts.delete(id);
  }

  close(): void {
    this.#closing.abort();
  }

  #inLine<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.#lastInLine.then(step);
    this.#lastInLine = result.catch(() => {});
    return result;
  }

  #hold(id: string, path: string, bytes: number): void {
    const earlier = this.#drafts.get(id) ?? { bytes: 0, written: 0 };
    this.#drafts.set(id, { path, bytes: earlier.bytes + bytes, written: earlier.written });
    this.#room.bytes -= bytes;
  }

  /**
   * Redis puts the claims in order, so of two that race the later sees the earlier. The free space is read last: a write
   * in between is then counted twice, which is safe, rather than not at all.
   */
  async #takeExactly(id: string, path: string, bytes: number): Promise<boolean> {
    await this.#share(bytes);
    await this.#readRoom();
    const fits = bytes <= this.#room.bytes;
    if (fits) this.#hold(id, path, bytes);
    else await this.#share(0);
    return fits;
  }

  get #ownNeed(): number {
    return [...this.#drafts.values()].reduce((sum, { bytes, written }) => sum + Math.max(0, bytes - written), 0);
  }

  async #share(moreBytes: number): Promise<void> {
    for (const draft of [...this.#drafts.values()].filter(({ bytes, written }) => written < bytes)) {
      // Blocks, since a file that is filled out of order has its full size before it has its room.
      draft.written = 512 * ((await diskCall(() => stat(draft.path)).catch(ignoreMissing))?.blocks ?? 0);
    }
    this.#unsharedBytes = 0;
    const sharing = this.#shareDrafts([...this.#drafts.keys()], this.#ownNeed + moreBytes);
    // Running jobs go on while Redis is away.
    this.#othersNeed = await sharing.catch(() => this.#othersNeed);
  }

  async #readRoom(): Promise<void> {
    const needBefore = this.#ownNeed;
    const { bavail, bsize } = await diskCall(() => statfs(this.#folder));
    const promised = Math.max(needBefore, this.#ownNeed) + this.#othersNeed;
    this.#room = { bytes: bavail * bsize - this.#minFreeBytes - promised, readAt: performance.now() };
  }
}
