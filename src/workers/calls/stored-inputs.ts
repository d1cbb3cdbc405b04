/** The stored arrays that calls name. A loop's calls share one look at Redis and the store each second. */
import type { Permit } from '../../calls/tickets.js';
import { useArray } from '../../queue/arrays.js';
import type { Ledger } from '../../queue/ledger.js';
import { arrayNotFound } from '../../spec/errors.js';
import type { Store } from '../../store/store.js';
import { openSource, type StoredSource } from '../stored-source.js';

const trustedMs = 1000;

interface Entry {
  /** Undefined if the owner has no such array. */
  opened: Promise<StoredSource | undefined>;
  /** The calls that use it, and the table while it is there. */
  users: number;
}

export class StoredInputs {
  readonly #ledger: Ledger;
  readonly #store: Store;
  readonly #entries = new Map<string, Entry>();

  constructor(ledger: Ledger, store: Store) {
    this.#ledger = ledger;
    this.#store = store;
  }

  /** Opens an input, and puts off its expiry. With `afresh`, nothing that was known of it is trusted. */
  async open(permit: Permit, name: string, id: string, { afresh = false } = {}): Promise<StoredSource> {
    const key = `${permit.owner} ${id}`;
    if (afresh) this.#drop(key, this.#entries.get(key));
    const entry = this.#entries.get(key) ?? this.#add(key, permit, id);
    entry.users++;
    try {
      const input = await entry.opened;
      if (input) return { source: input.source, release: () => this.#release(entry) };
      throw arrayNotFound(name, id);
    } catch (error) {
      this.#drop(key, entry);
      this.#release(entry);
      throw error;
    }
  }

  #add(key: string, permit: Permit, id: string): Entry {
    const entry = { opened: this.#lookUp(permit, id), users: 1 };
    this.#entries.set(key, entry);
    setTimeout(() => this.#drop(key, entry), Math.min(trustedMs, permit.keepMs / 4)).unref();
    return entry;
  }

  async #lookUp({ owner, keepMs }: Permit, id: string): Promise<StoredSource | undefined> {
    const record = await useArray(this.#ledger, { owner, id, keepMs });
    return record && openSource(this.#store, record);
  }

  #drop(key: string, entry: Entry | undefined): void {
    if (!entry || this.#entries.get(key) !== entry) return;
    this.#entries.delete(key);
    this.#release(entry);
  }

  #release(entry: Entry): void {
    if (--entry.users === 0) entry.opened.then((input) => input?.release()).catch(() => {});
  }
}
