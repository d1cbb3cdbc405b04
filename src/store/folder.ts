import { randomUUID } from 'node:crypto';
import { access, constants, mkdir, opendir, readFile, rename, rm, stat, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { lendFile } from '../runtime/lend.js';
import { codeOf } from '../spec/errors.js';
import { isId } from '../spec/fields.js';
import { closeOnDisk, diskCall, openForLending, syncPath } from './disk.js';
import { DiskRoom, type ShareDrafts } from './room.js';
import { sharedRuns } from './shared-runs.js';
import {
  type ByteRange,
  ignoreMissing,
  type LocalFile,
  markPath,
  type RawStore,
  removeEach,
  shortFileError,
} from './store.js';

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

/** Arrays as files in one folder, which several machines may share. */
export class FolderStore implements RawStore {
  readonly location: string;
  readonly isMounted = true;
  /** The same path may be another folder on another machine. */
  readonly markerName = randomUUID();
  readonly #room: DiskRoom;
  /** Makes new names durable. */
  readonly #syncFolder = sharedRuns(() => syncPath(this.location));
  /** The looks at files' sizes that have been asked for and have not begun. */
  readonly #nextSizes = new Map<string, Promise<number>>();

  /** `minFreeBytes` stay free, so that a Redis on the same disk can still write. */
  constructor(folder: string, minFreeBytes: number, shareDrafts: ShareDrafts) {
    this.location = folder;
    this.#room = new DiskRoom(folder, minFreeBytes, shareDrafts);
  }

  /** Makes the folder too, so it is not for one that may be a missing mount. */
  static async create(
    folder: string,
    minFreeBytes: number,
    shareDrafts: ShareDrafts = async () => 0,
  ): Promise<FolderStore> {
    await diskCall(() => mkdir(folder, { recursive: true }));
    return new FolderStore(folder, minFreeBytes, shareDrafts);
  }

  pathOf(id: string): string {
    return join(this.location, fileOfId(id));
  }

  async draft(id: string, bytes: number): Promise<string> {
    const path = this.pathOf(id);
    await this.#room.take(id, path, bytes);
    return path;
  }

  /** Ends a draft that need not outlast a crash. */
  finishDraft(id: string): void {
    this.#room.release(id);
  }

  async commit(id: string): Promise<void> {
    const syncFile = syncPath(this.pathOf(id), this.#room.sizeOf(id));
    await Promise.all([syncFile, this.#syncFolder()]).finally(() => this.#room.release(id));
  }

  /** Jobs that start together often have the same inputs, and share one look at each. */
  sizeOf(id: string): Promise<number> {
    const look = async (): Promise<number> => {
      this.#nextSizes.delete(id);
      return (await diskCall(() => stat(this.pathOf(id)))).size;
    };
    const size = this.#nextSizes.get(id) ?? Promise.resolve().then(look);
    this.#nextSizes.set(id, size);
    return size;
  }

  async open(id: string, bytes: number): Promise<LocalFile> {
    if ((await this.sizeOf(id)) < bytes) throw shortFileError(id);
    return { path: this.pathOf(id), release: () => {} };
  }

  async read(id: string, range: ByteRange): Promise<Readable> {
    await this.open(id, range.end + 1);
    const pieces = this.lend(id, range);
    async function* copies(): AsyncIterable<Buffer> {
      for await (const piece of pieces) yield Buffer.from(piece);
    }
    return Readable.from(copies(), { objectMode: false });
  }

  lend(id: string, { start, end }: ByteRange): AsyncIterable<Uint8Array> {
    return lendFile(this.pathOf(id), start, end - start + 1, openForLending);
  }

  async remove(ids: string[]): Promise<void> {
    for (const id of ids) this.#room.release(id);
    await removeEach(ids, (id) => diskCall(() => unlink(this.pathOf(id))).catch(ignoreMissing), 2);
  }

  async *list(): AsyncIterable<string[]> {
    const folder = await diskCall(() => opendir(this.location, { bufferSize: listPageSize }));
    const readPage = async (): Promise<string[]> => {
      const page: string[] = [];
      for (let entry = await folder.read(); entry; entry = await folder.read()) {
        const id = idOfFile(entry.name);
        if (id && page.push(id) === listPageSize) break;
      }
      return page;
    };
    try {
      for (let page = await diskCall(readPage); page.length > 0; page = await diskCall(readPage)) yield page;
    } finally {
      closeOnDisk(folder).catch(() => {});
    }
  }

  async #holds(path: string): Promise<boolean> {
    return (await diskCall(() => stat(path)).catch(ignoreMissing)) !== undefined;
  }

  exists(): Promise<boolean> {
    return this.#holds(this.location);
  }

  has(id: string): Promise<boolean> {
    return this.#holds(this.pathOf(id));
  }

  async readMark(): Promise<string | undefined> {
    return (await diskCall(() => readFile(join(this.location, markPath), 'utf8')).catch(ignoreMissing))?.trim();
  }

  /** The mark's folder is renamed into place, which is atomic, and fails if another process was first. */
  async writeMark(mark: string): Promise<void> {
    const markFolder = join(this.location, dirname(markPath));
    const draftFolder = `${markFolder}.${this.markerName}`;
    const draft = join(draftFolder, basename(markPath));
    const firstMade = await diskCall(() => mkdir(draftFolder, { recursive: true }));
    try {
      await diskCall(() => writeFile(draft, `${mark}\n`));
      await Promise.all([syncPath(draft), syncPath(draftFolder)]);
      await diskCall(() => rename(draftFolder, markFolder));
    } catch (error) {
      await diskCall(() => rm(draftFolder, { recursive: true, force: true }));
      if (!['ENOTEMPTY', 'EEXIST'].includes(codeOf(error) ?? '')) throw error;
    }
    await this.#syncFolder();
    if (firstMade !== draftFolder) await syncPath(dirname(this.location));
  }

  async removeMark(): Promise<void> {
    await diskCall(() => rm(join(this.location, dirname(markPath)), { recursive: true, force: true }));
  }

  async check(): Promise<void> {
    await diskCall(() => access(`${this.location}/`, constants.W_OK));
  }

  async close(): Promise<void> {
    this.#room.close();
  }
}
