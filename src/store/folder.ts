import { access, constants, mkdir, open, opendir, stat, statfs, unlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import pMap from 'p-map';
import { chunkBytes, type LentPieces, lendFile } from '../runtime/lend.js';
import { codeOf, ServiceError } from '../spec/errors.js';
import { isId } from '../spec/fields.js';
import { type ByteRange, type LocalFile, type Store, throwStoreError } from './store.js';
import { syncPath } from './sync.js';

const listPageSize = 500;

/** The id in an array's file name, or undefined for a file that is not ours. */
export function idOfFile(name: string): string | undefined {
  const id = basename(name, '.npy');
  return name === `${id}.npy` && isId(id) ? id : undefined;
}

export function fileOfId(id: string): string {
  if (!isId(id)) throw new TypeError('Not an array id');
  return `${id}.npy`;
}

function ignoreMissing(error: unknown): undefined {
  return codeOf(error) === 'ENOENT' ? undefined : throwStoreError(error);
}

/** Arrays as files in one folder, which several machines may share. */
export class FolderStore implements Store {
  readonly #folder: string;
  readonly #minFreeBytes: number;
  #room = { bytes: 0, checkedAt: 0 };
  #folderSync: Promise<void> = Promise.resolve();
  #nextFolderSync: Promise<void> | undefined;

  private constructor(folder: string, minFreeBytes: number) {
    this.#folder = folder;
    this.#minFreeBytes = minFreeBytes;
  }

  /** `minFreeBytes` stay free, so that a Redis on the same disk can still write. */
  static async create(folder: string, minFreeBytes: number): Promise<FolderStore> {
    const created = await mkdir(folder, { recursive: true });
    if (created) await syncPath(dirname(folder));
    return new FolderStore(folder, minFreeBytes);
  }

  pathOf(id: string): string {
    return join(this.#folder, fileOfId(id));
  }

  async draft(id: string, bytes: number): Promise<string> {
    // Small arrays in quick succession share one reading of the free space.
    if (bytes > this.#room.bytes || performance.now() - this.#room.checkedAt > 100) {
      const { bavail, bsize } = await statfs(this.#folder).catch(throwStoreError);
      this.#room = { bytes: Math.max(0, bavail * bsize - this.#minFreeBytes), checkedAt: performance.now() };
    }
    if (bytes > this.#room.bytes) {
      throw new ServiceError(
        'disk_full',
        `The store's disk has room for ${this.#room.bytes} bytes, and the array takes ${bytes}`,
      );
    }
    this.#room.bytes -= bytes;
    return this.pathOf(id);
  }

  async commit(id: string): Promise<void> {
    await Promise.all([syncPath(this.pathOf(id)), this.#syncFolder()]).catch(throwStoreError);
  }

  /** Makes new names durable. Callers who arrive during one sync share the next. */
  #syncFolder(): Promise<void> {
    const start = (): Promise<void> => {
      this.#nextFolderSync = undefined;
      this.#folderSync = syncPath(this.#folder);
      return this.#folderSync;
    };
    this.#nextFolderSync ??= this.#folderSync.then(start, start);
    return this.#nextFolderSync;
  }

  async open(id: string): Promise<LocalFile> {
    return { path: this.pathOf(id), release: () => {} };
  }

  async read(id: string, { start, end }: ByteRange): Promise<Readable> {
    const file = await open(this.pathOf(id)).catch(throwStoreError);
    const highWaterMark = Math.min(chunkBytes, end - start + 1);
    return file.createReadStream({ start, end, highWaterMark });
  }

  lend(id: string, { start, end }: ByteRange): LentPieces {
    return lendFile(this.pathOf(id), start, end - start + 1);
  }

  async remove(ids: string[]): Promise<void> {
    await pMap(ids, (id) => unlink(this.pathOf(id)).catch(ignoreMissing), { concurrency: 2 });
  }

  async *listOlderThan(timeMs: number): AsyncIterable<string[]> {
    let page: string[] = [];
    for await (const { name } of await opendir(this.#folder, { bufferSize: listPageSize })) {
      const id = idOfFile(name);
      const stats = id && (await stat(this.pathOf(id)).catch(ignoreMissing));
      if (stats && stats.mtimeMs < timeMs) page.push(id);
      if (page.length < listPageSize) continue;
      yield page;
      page = [];
    }
    yield page;
  }

  async check(): Promise<void> {
    await access(`${this.#folder}/`, constants.W_OK).catch(throwStoreError);
  }

  async close(): Promise<void> {}
}
