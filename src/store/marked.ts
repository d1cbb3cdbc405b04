import type { Readable } from 'node:stream';
import { repeat } from '../runtime/repeat.js';
import { ServiceError } from '../spec/errors.js';
import type { StoreRecords } from './marks.js';
import { sharedRuns } from './shared-runs.js';
import { type ByteRange, isMissingFile, type LocalFile, type RawStore, type Store, throwStoreError } from './store.js';

const watchEveryMs = 500;
const markFreshMs = 1000;
const checkWithinMs = 5000;

/**
 * A store for as long as it and its Redis both have their mark. The mark also tells what a missing file means: with it
 * that one array is lost, and without it the whole store is away.
 */
export class MarkedStore implements Store {
  readonly #raw: RawStore;
  readonly #mark: string;
  readonly #closing = new AbortController();
  #markSeenAt = performance.now();
  #redisHasMark = true;

  constructor(raw: RawStore, records: StoreRecords, mark: string) {
    this.#raw = raw;
    this.#mark = mark;
    const watchRedis = async (): Promise<void> => {
      this.#redisHasMark = (await records.readMarks()).confirmed === mark;
    };
    // A Redis that is away has not lost anything.
    void repeat(watchRedis, watchEveryMs, this.#closing.signal, () => {});
  }

  readonly #requireMark = sharedRuns(async () => {
    const readAt = performance.now();
    const mark = await this.#raw.readMark().catch(throwStoreError);
    this.#markSeenAt = mark === this.#mark ? readAt : Number.NEGATIVE_INFINITY;
    if (mark === this.#mark) return;
    const finding = mark === undefined ? 'has lost its mark, as when its mount is gone' : "has another service's mark";
    throw new ServiceError('store_unavailable', `The array store ${finding}`);
  });

  async #requireRecentMark(): Promise<void> {
    if (performance.now() - this.#markSeenAt > markFreshMs) await this.#requireMark();
  }

  /** After a change, shows that it was made to our store, and not to the folder under a mount that has gone. */
  #confirmChange(): Promise<void> {
    return this.#raw.isMounted ? this.#requireMark() : this.#requireRecentMark();
  }

  /** What a Redis records after it has lost its data would be lost in turn when that is put back. */
  #requireRedisMark(): void {
    if (this.#redisHasMark) return;
    throw new ServiceError('store_unavailable', "Redis no longer has the store's mark, as when it has lost its data");
  }

  async #throwReadError(id: string, cause: unknown): Promise<never> {
    if (!isMissingFile(cause)) throwStoreError(cause);
    await this.#requireMark();
    const detail = `The file of the array ${id} is missing from the store, or cut short; store or compute it again`;
    throw new ServiceError('array_lost', detail, { cause });
  }

  /** A mount that came back between the failure and the look at the mark has lost nothing, so the read is tried again. */
  async #readOrExplain<Result>(id: string, read: () => Promise<Result>): Promise<Result> {
    try {
      return await read();
    } catch (error) {
      if (!isMissingFile(error)) throwStoreError(error);
      await this.#requireMark();
      return read().catch((cause) => this.#throwReadError(id, cause));
    }
  }

  async draft(id: string, bytes: number): Promise<string> {
    this.#requireRedisMark();
    await this.#requireRecentMark();
    return this.#raw.draft(id, bytes).catch(throwStoreError);
  }

  async commit(id: string): Promise<void> {
    await Promise.all([this.#raw.commit(id).catch(throwStoreError), this.#confirmChange()]);
  }

  open(id: string, bytes: number): Promise<LocalFile> {
    return this.#readOrExplain(id, () => this.#raw.open(id, bytes));
  }

  read(id: string, range: ByteRange): Promise<Readable> {
    return this.#readOrExplain(id, () => this.#raw.read(id, range));
  }

  async *lend(id: string, range: ByteRange): AsyncIterable<Uint8Array> {
    const { pieces, first } = await this.#readOrExplain(id, async () => {
      const pieces = this.#raw.lend(id, range)[Symbol.asyncIterator]();
      return { pieces, first: await pieces.next() };
    });
    try {
      for (let piece = first; !piece.done; piece = await pieces.next()) yield piece.value;
    } finally {
      await pieces.return?.();
    }
  }

  async remove(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    await this.#raw.remove(ids).catch(throwStoreError);
    await this.#confirmChange();
  }

  /** Each page is known to come from our store. */
  async *list(): AsyncIterable<string[]> {
    await this.#requireMark();
    for await (const page of this.#raw.list()) {
      await this.#confirmChange();
      yield page;
    }
  }

  async check(): Promise<void> {
    this.#requireRedisMark();
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      const detail = `The array store gave no answer in ${checkWithinMs / 1000} s`;
      timer = setTimeout(() => reject(new ServiceError('store_unavailable', detail)), checkWithinMs);
    });
    const checking = this.#requireMark().then(() => this.#raw.check().catch(throwStoreError));
    await Promise.race([checking, silence]).finally(() => clearTimeout(timer));
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#raw.close();
  }
}
