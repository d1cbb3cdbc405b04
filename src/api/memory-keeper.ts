/** The inputs of calls that come as JSON or as a form. They wait in memory, where a job's would wait in the store. */
import type { NpyHeader } from '../arrays/npy.js';
import type { SpoolRoom } from '../files/table/spool.js';
import type { Keeper } from '../files/unpacker.js';
import { ServiceError } from '../spec/errors.js';
import type { Origin } from '../spec/origin.js';
import { type Chunks, openNpy } from '../store/ingest.js';

export interface HeldArray extends NpyHeader {
  values: Buffer;
  origin?: Origin | undefined;
}

/** What one API process may hold for all such calls together. */
export class MemoryBudget {
  readonly #limit: number;
  #heldBytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Throws unless there is room for `bytes` more. */
  check(bytes: number): void {
    if (this.#heldBytes + bytes <= this.#limit) return;
    const state = `The API holds at most ${this.#limit} bytes for the inputs of calls (NFFT_RELAY_MEMORY_BYTES)`;
    throw new ServiceError('call_refused', `${state}, and has no room for ${bytes} more; submit this as a job`);
  }

  take(bytes: number): void {
    this.check(bytes);
    this.#heldBytes += bytes;
  }

  giveBack(bytes: number): void {
    this.#heldBytes -= bytes;
  }
}

/** One call's share of the budget. Bytes count as they arrive, so an upload that stalls holds only what it has sent. */
export class MemoryKeeper implements Keeper<HeldArray> {
  readonly #budget: MemoryBudget;
  readonly #maxArrayBytes: number;
  #bytes = 0;

  constructor(budget: MemoryBudget, maxArrayBytes: number) {
    this.#budget = budget;
    this.#maxArrayBytes = maxArrayBytes;
  }

  count(bytes: number): void {
    this.#budget.take(bytes);
    this.#bytes += bytes;
  }

  async keepArray(chunks: Chunks, origin?: Origin): Promise<HeldArray> {
    const { header, bytes, pieces } = await openNpy(chunks, this.#maxArrayBytes);
    this.#budget.check(bytes);
    // The system backs a large buffer with memory only where it is written.
    const file = Buffer.allocUnsafe(bytes);
    let filled = 0;
    for await (const piece of pieces) {
      this.count(piece.length);
      filled += piece.copy(file, filled);
    }
    return { ...header, values: file.subarray(header.offset), origin };
  }

  spoolRoom(): SpoolRoom {
    return { admit: (bytes) => this.count(bytes) };
  }

  release(): void {
    this.#budget.giveBack(this.#bytes);
    this.#bytes = 0;
  }
}
