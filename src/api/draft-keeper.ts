/** Keeps a request's files as drafts in the store, for a job or a stored array to take over. */
import { randomUUID } from 'node:crypto';
import type { Config } from '../config/settings.js';
import { Npz } from '../files/npz.js';
import type { Keeper } from '../files/unpacker.js';
import type { Caller } from '../intake/intake.js';
import { chunkBytes } from '../runtime/lend.js';
import { ServiceError } from '../spec/errors.js';
import { writeNewFile } from '../store/disk.js';
import type { Chunks, Upload } from '../store/ingest.js';
import { throwStoreError } from '../store/store.js';
import type { Services } from './services.js';

const roomCheckBytes = 64 * chunkBytes;

export class DraftKeeper implements Keeper<Upload> {
  readonly #config: Config;
  readonly #services: Services;
  readonly #caller: Caller;
  readonly #drafts: Upload[] = [];

  constructor(config: Config, services: Services, caller: Caller) {
    this.#config = config;
    this.#services = services;
    this.#caller = caller;
  }

  async keepArray(chunks: Chunks): Promise<Upload> {
    const draft = await this.#services.intake.receive(this.#caller, chunks);
    this.#drafts.push(draft);
    return draft;
  }

  /** A zip's index is at its end, so it waits on the store's disk, in a file that is unlinked once it is open. */
  async keepArchive(chunks: AsyncIterable<Buffer>): Promise<Npz> {
    const [id, { store }, { maxArrayBytes, maxStoredBytes }] = [randomUUID(), this.#services, this.#config];
    let [bytes, cleared] = [0, 0];
    async function* guarded(): AsyncIterable<Buffer> {
      for await (const chunk of chunks) {
        bytes += chunk.length;
        if (bytes > maxStoredBytes) {
          const limit = `the ${maxStoredBytes} bytes that a key may store (NFFT_MAX_STORED_BYTES)`;
          throw new ServiceError('storage_quota', `expected a .npz file of at most ${limit}`);
        }
        if (bytes > cleared) {
          const ahead = Math.min(bytes, roomCheckBytes);
          await store.draft(id, ahead);
          cleared = bytes + ahead;
        }
        yield chunk;
      }
    }
    const path = await store.draft(id, 0);
    try {
      await writeNewFile(path, guarded()).catch(throwStoreError);
      return await Npz.open(path, bytes, maxArrayBytes);
    } finally {
      await store.remove([id]).catch(() => {});
    }
  }

  /** Removes every draft that was made. */
  discard(): Promise<void> {
    return this.#services.intake.discard(this.#drafts);
  }
}
