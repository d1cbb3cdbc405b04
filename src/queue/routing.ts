/**
 * Which workers may run which jobs. Workers with the same back end and about the same memory form a pool.
 * Jobs with the same needs wait in a lane. Both are named `BACKEND-MEBIBYTES`, such as `cuda-65536` and `auto-0`.
 */
import type { Backend } from '../spec/resources.js';

export type Wish = Backend | 'auto';

function split(name: string): { backend: Wish; mebibytes: number } {
  const [backend, mebibytes] = name.split('-');
  return { backend: backend as Wish, mebibytes: Number(mebibytes) };
}

/** Memory is rounded down to four bits, so that like cards with a little more or less free share a pool. */
export function poolOf(backend: Backend, memoryBytes: number): string {
  const mebibytes = Math.floor(memoryBytes / 2 ** 20);
  const step = 2 ** Math.max(0, Math.floor(Math.log2(mebibytes)) - 3);
  return `${backend}-${Math.floor(mebibytes / step) * step}`;
}

/** No worker of the pool has more. */
export function mostBytesIn(pool: string): number {
  return (split(pool).mebibytes * 1.125 + 1) * 2 ** 20;
}

export function laneOf(wish: Wish = 'auto'): string {
  return `${wish}-0`;
}

export function wishOf(lane: string): Wish {
  return split(lane).backend;
}

/** The lane of a job that did not fit in `pool`. */
export function laneAbove(wish: Wish | undefined, pool: string): string {
  return `${wish ?? 'auto'}-${split(pool).mebibytes + 1}`;
}

export function couldServe(pool: string, lane: string): boolean {
  const [has, needs] = [split(pool), split(lane)];
  return has.mebibytes >= needs.mebibytes && (needs.backend === 'auto' || needs.backend === has.backend);
}

/** Of the pools that are up, those that take a lane's jobs now: `auto` goes to a CPU only when no GPU could take it. */
export function poolsServing(lane: string, livePools: string[]): string[] {
  const able = livePools.filter((pool) => couldServe(pool, lane));
  // With the larger workers gone, a job fails on a smaller one, where it would otherwise wait for ever.
  if (able.length === 0 && split(lane).mebibytes > 0) return poolsServing(laneOf(wishOf(lane)), livePools);
  const gpus = able.filter((pool) => split(pool).backend === 'cuda');
  return gpus.length > 0 ? gpus : able;
}

/** Of the lanes that have had jobs and those that new jobs go to, the ones that a pool takes from now. */
export function lanesOf(pool: string, usedLanes: string[], livePools: string[]): string[] {
  const lanes = new Set([laneOf('auto'), laneOf(split(pool).backend), ...usedLanes]);
  return [...lanes].filter((lane) => poolsServing(lane, [...livePools, pool]).includes(pool));
}
