import type { StoredArray } from '../spec/resources.js';
import type { LocalInput } from './arrays.js';
import type { Client } from './client.js';
import { release, releaseWhenDropped } from './release.js';

/** An input that travels once, when it is first needed, and again if it has expired. */
export class ResidentArray {
  readonly #client: Client;
  readonly #name: string;
  readonly #values: LocalInput;
  #stored: Promise<StoredArray> | undefined;

  constructor(client: Client, name: string, values: LocalInput) {
    this.#client = client;
    this.#name = name;
    // A copy, so that a later upload is the same array even if the caller has changed theirs.
    this.#values = structuredClone(values);
  }

  stored(): Promise<StoredArray> {
    this.#stored ??= this.#client.store(this.#values, { pick: this.#name }).then(
      (array) => releaseWhenDropped(this.#client, array),
      (error) => {
        this.#stored = undefined;
        throw error;
      },
    );
    return this.#stored;
  }

  /** Gives up an upload that the server no longer has, unless another call has already replaced it. */
  forget(expired: Promise<StoredArray>): void {
    if (this.#stored === expired) this.#stored = undefined;
  }

  async release(): Promise<void> {
    const stored = this.#stored;
    this.#stored = undefined;
    await stored?.then(({ id }) => release(id)).catch(() => {});
  }
}
