/** The host memory of a worker's sessions. No piece of it ever passes from one session to another. */
import { randomUUID } from 'node:crypto';
import type { SharedMemory } from '../../calls/messages.js';
import { ServiceError } from '../../spec/errors.js';
import type { Addon, HostMemory } from '../addon-types.js';

/** Sizes are rounded up to this, so that calls of nearly one size do not each need new memory. */
const grainBytes = 256 * 2 ** 10;
/** Under the longest typed array of Node 20. */
const mostBytes = 2 ** 32 - grainBytes;
/** For how long a session may wait for its caller before another that needs the memory may end it. */
const graceMs = 1000;

export interface Holder {
  /** Since when it has waited for its caller. Undefined while its call waits for the device, or runs. */
  waitingSince: number | undefined;
  /** Frees its areas before it returns. */
  close(): void;
}

/** The memory for one session's inputs, or for its outputs. */
export class Area {
  readonly holder: Holder;
  readonly #budget: CallMemory;
  #current: { memory: HostMemory; shared: SharedMemory } | undefined;

  constructor(budget: CallMemory, holder: Holder) {
    this.#budget = budget;
    this.holder = holder;
  }

  get size(): number {
    return this.#current?.shared.bytes ?? 0;
  }

  /** Memory of at least `bytes`. If it has to grow, what it held is lost; if it cannot, nothing changes. */
  fit(bytes: number): { memory: HostMemory; shared: SharedMemory } {
    if (this.#current && bytes <= this.size) return this.#current;
    const size = Math.max(1, Math.ceil(bytes / grainBytes)) * grainBytes;
    const name = `nfft-${randomUUID()}`;
    const memory = this.#budget.allocate(this, name, size);
    this.#current?.memory.close();
    this.#current = { memory, shared: { bytes: size, name, path: `/proc/${process.pid}/fd/${memory.descriptor}` } };
    return this.#current;
  }

  free(): void {
    this.#current?.memory.close();
    this.#current = undefined;
    this.#budget.forget(this);
  }
}

function sizeOf(areas: Area[]): number {
  return areas.reduce((sum, { size }) => sum + size, 0);
}

export class CallMemory {
  readonly #addon: Addon;
  readonly #budgetBytes: number;
  readonly #areas = new Set<Area>();

  constructor(addon: Addon, budgetBytes: number) {
    this.#addon = addon;
    this.#budgetBytes = budgetBytes;
  }

  get usedBytes(): number {
    return sizeOf([...this.#areas]);
  }

  /** New memory to take the place of an area's. Ends the sessions that have waited longest, if that makes room. */
  allocate(area: Area, name: string, bytes: number): HostMemory {
    if (bytes > mostBytes)
      throw new ServiceError('call_refused', `A call takes under 4 GiB each way, and this one needs ${bytes} bytes`);
    const excess = (): number => this.usedBytes - area.size + bytes - this.#budgetBytes;
    const waitedMs = ({ holder }: Area): number =>
      performance.now() - (holder.waitingSince ?? Number.POSITIVE_INFINITY);
    const stale = [...this.#areas].filter((other) => other.holder !== area.holder && waitedMs(other) > graceMs);
    if (excess() > sizeOf(stale)) {
      const state = `the worker's calls hold ${this.usedBytes} of ${this.#budgetBytes} (NFFT_CALL_MEMORY_BYTES)`;
      throw new ServiceError('call_refused', `The call needs ${bytes} bytes of host memory, and ${state}`);
    }
    for (const { holder } of stale.sort((a, b) => waitedMs(b) - waitedMs(a))) if (excess() > 0) holder.close();
    const memory = new this.#addon.HostMemory(name, bytes);
    this.#areas.add(area);
    return memory;
  }

  forget(area: Area): void {
    this.#areas.delete(area);
  }
}
