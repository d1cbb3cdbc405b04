import { setImmediate as nextTurn } from 'node:timers/promises';

const stretchMs = 10;

/** For long work on the event loop: await the result between short steps, and other work runs every few ms. */
export function pacer(): () => Promise<void> {
  let resumedAt = performance.now();
  return async () => {
    if (performance.now() - resumedAt < stretchMs) return;
    await nextTurn();
    resumedAt = performance.now();
  };
}
