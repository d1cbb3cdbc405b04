import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for `ms`, or until `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Runs `task` now, and again `everyMs` after each run ends, until `signal` aborts. */
export async function repeat(
  task: () => Promise<unknown>,
  everyMs: number,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted) {
    await task().catch((error) => signal.aborted || onError(error));
    await pause(everyMs, signal);
  }
}

/** How often leases are renewed, and what has fallen due is looked for. */
export function tickMs(leaseSeconds: number): number {
  return Math.min(500, leaseSeconds * 200);
}
