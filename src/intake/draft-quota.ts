import { storageQuotaError, storedBytes } from '../queue/arrays.js';
import type { Ledger } from '../queue/ledger.js';
import type { Upload } from '../store/ingest.js';

/** Smaller uploads meet what is already stored only when they are recorded, which saves them a round trip. */
const earlyQuotaBytes = 4 * 2 ** 20;

/** Counts this process's uploads against their owners' quotas, from their headers until the ledger has them. */
export class DraftQuota {
  readonly #ledger: Ledger;
  readonly #limit: number;
  readonly #bytesByOwner = new Map<string, number>();
  readonly #releases = new Map<string, () => void>();

  constructor(ledger: Ledger, maxStoredBytes: number) {
    this.#ledger = ledger;
    this.#limit = maxStoredBytes;
  }

  #add(owner: string, bytes: number): void {
    this.#bytesByOwner.set(owner, (this.#bytesByOwner.get(owner) ?? 0) + bytes);
  }

  /** Runs `write`, which calls `admit` with its draft's size. The draft counts until it is released. */
  async hold(
    owner: string,
    mayReplay: boolean,
    write: (admit: (bytes: number) => Promise<void>) => Promise<Upload>,
  ): Promise<Upload> {
    let admitted = 0;
    const release = (): void => this.#add(owner, -admitted);
    const upload = await write(async (bytes) => {
      // A replay adds no bytes, and that it is one shows only once it has all arrived.
      const stored = bytes > earlyQuotaBytes && !mayReplay ? await storedBytes(this.#ledger, owner) : 0;
      const held = stored + (this.#bytesByOwner.get(owner) ?? 0);
      if (held + bytes > this.#limit) throw storageQuotaError(bytes, held, this.#limit);
      admitted = bytes;
      this.#add(owner, bytes);
    }).catch((error) => {
      release();
      throw error;
    });
    this.#releases.set(upload.id, release);
    return upload;
  }

  release(uploads: Upload[]): void {
    for (const { id } of uploads) {
      this.#releases.get(id)?.();
      this.#releases.delete(id);
    }
  }
}
