/** The host memory of a worker's sessions. No piece of it ever passes from one session to another. */
import { randomUUID } from 'node:crypto';
import type { SharedMemory } from '../../calls/messages.js';
import { ServiceError } from '../../spec/errors.js';
import type { Addon } from '../addon-types.js';

/** Sizes are rounded up to this, so that calls of nearly one size do not each need new memory. */
const grainBytes = 256 * 2 ** 10;
/** Under the longest typed array of Node 20. */
const mostBytes = 2 ** 32 - grainBytes;
/** For how long a session may wait for its caller before another that needs the memory may end it. */
const graceMs = 1000;

export function roundedSize(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / grainBytes)) * grainBytes;
}

export interface Holder {
  /** Since when it has waited for its caller. Undefined while its call waits for the device, or runs. */
  waitingSince: number | undefined;
  /** Frees its areas before it returns. */
  close(): void;
}

/** One memory of a session, for inputs or for outputs. */
export interface Area {
  holder: Holder;
  size: number;
  bytes: Uint8Array;
  shared: SharedMemory;
  /** Has it pinned in the background, so that later calls need no copy between it and the device's bus. */
  pin(): void;
  free(): void;
}

function sizeOf(areas: Iterable<Area>): number {
  return [...areas].reduce((sum, { size }) => sum + size, 0);
}

function waitedMs({ holder }: Area): number {
  return holder.waitingSince === undefined ? 0 : performance.now() - holder.waitingSince;
}

export class CallMemory {
  readonly #addon: Addon;
  readonly #deviceIndex: number;
  readonly #budgetBytes: number;
  readonly #areas = new Set<Area>();

  constructor(addon: Addon, deviceIndex: number, budgetBytes: number) {
    this.#addon = addon;
    this.#deviceIndex = deviceIndex;
    this.#budgetBytes = budgetBytes;
  }

  get usedBytes(): number {
    return sizeOf(this.#areas);
  }

  hasRoomFor(bytes: number): boolean {
    return this.usedBytes + roundedSize(bytes) <= this.#budgetBytes;
  }

  /** A new area, in the place of `replaced` if that is given. Where it throws, nothing has changed. */
  allocate(holder: Holder, bytes: number, replaced?: Area): Area {
    const size = roundedSize(bytes);
    if (size > mostBytes)
      throw new ServiceError('call_refused', `A call takes under 4 GiB each way, and this one needs ${bytes} bytes`);
    this.#makeRoom(holder, size - (replaced?.size ?? 0));
    const name = `nfft-${randomUUID()}`;
    const memory = new this.#addon.HostMemory(name, size);
    const area: Area = {
      holder,
      size,
      bytes: memory.bytes,
      shared: { bytes: size, name, path: `/proc/${process.pid}/fd/${memory.descriptor}` },
      pin: () => (size > grainBytes ? memory.pin(this.#deviceIndex) : undefined),
      free: () => (this.#areas.delete(area) ? memory.close() : undefined),
    };
    replaced?.free();
    this.#areas.add(area);
    return area;
  }

  /** Ends the sessions that have waited longest, if that is enough. */
  #makeRoom(holder: Holder, bytes: number): void {
    const excess = (): number => this.usedBytes + bytes - this.#budgetBytes;
    const stale = [...this.#areas].filter((area) => area.holder !== holder && waitedMs(area) > graceMs);
    if (excess() > sizeOf(stale)) {
      const state = `the worker's calls hold ${this.usedBytes} of ${this.#budgetBytes} (NFFT_CALL_MEMORY_BYTES)`;
      throw new ServiceError('call_refused', `The call needs ${bytes} more bytes of host memory, and ${state}`);
    }
    for (const area of stale.sort((a, b) => waitedMs(b) - waitedMs(a))) if (excess() > 0) area.holder.close();
  }
}
