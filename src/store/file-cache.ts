import type { FolderStore } from './folder.js';
import type { LocalFile } from './store.js';

interface Entry {
  bytes: number;
  users: number;
  /** Settles once the file is whole. */
  filled: Promise<void>;
}

/** Local copies of remote arrays. Past the budget the least recently used go, but never one that is in use. */
export class FileCache {
  readonly #folder: FolderStore;
  readonly #budgetBytes: number;
  /** Least recently used first. */
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;
  #removals: Promise<void> = Promise.resolve();

  constructor(folder: FolderStore, budgetBytes: number) {
    this.#folder = folder;
    this.#budgetBytes = budgetBytes;
  }

  /** `fill` writes the file when the cache lacks it. */
  async use(id: string, bytes: number, fill: () => Promise<void>): Promise<LocalFile> {
    let entry = this.#entries.get(id);
    if (!entry) {
      this.#bytes += bytes;
      this.#trim();
      // An evicted copy of this same array may still be on its way out.
      entry = { bytes, users: 0, filled: this.#removals.then(fill) };
    }
    const held = entry;
    this.#entries.delete(id);
    this.#entries.set(id, held);
    held.users++;
    try {
      await held.filled;
    } catch (error) {
      if (this.#entries.get(id) === held) void this.drop(id);
      throw error;
    }
    const release = (): void => {
      held.users--;
      this.#trim();
    };
    return { path: this.#folder.pathOf(id), release };
  }

  drop(id: string): Promise<void> {
    this.#bytes -= this.#entries.get(id)?.bytes ?? 0;
    this.#entries.delete(id);
    // A copy that cannot be removed now goes with the folder.
    this.#removals = this.#removals.then(() => this.#folder.remove([id])).catch(() => {});
    return this.#removals;
  }

  #trim(): void {
    for (const [id, { users }] of this.#entries) {
      if (this.#bytes <= this.#budgetBytes) return;
      if (users === 0) void this.drop(id);
    }
  }
}
