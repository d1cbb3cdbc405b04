import type { Logger } from 'pino';
import type { Config } from '../config/settings.js';
import { emptyTrash, settleDue, unrecordedArrays } from '../queue/upkeep.js';
import { repeat, tickMs } from '../runtime/repeat.js';
import { messageOf } from '../spec/errors.js';
import type { Services } from './services.js';

/** Removes files that no record names: what a killed upload or a killed worker left. */
async function sweepOrphans({ ledger, store }: Services, orphanSeconds: number, log: Logger): Promise<void> {
  for await (const ids of store.listOlderThan(Date.now() - orphanSeconds * 1000)) {
    const orphans = ids.length > 0 ? await unrecordedArrays(ledger, ids) : [];
    await store.remove(orphans);
    if (orphans.length > 0) log.info(`Removed ${orphans.length} orphaned files`);
  }
}

/** Expires jobs and arrays, and removes their files, until the API closes. */
export function startSweeping(services: Services, { leaseSeconds, orphanSeconds }: Config, log: Logger): void {
  const { ledger, store, closing } = services;
  const onError = (error: unknown): void => log.debug(`Sweeping failed, and will be tried again: ${messageOf(error)}`);
  const tick = tickMs(leaseSeconds);
  void repeat(() => settleDue(ledger, leaseSeconds * 1000), tick, closing, onError);
  void repeat(() => emptyTrash(ledger, (ids) => store.remove(ids)), tick, closing, onError);
  void repeat(() => sweepOrphans(services, orphanSeconds, log), Math.min(orphanSeconds, 3600) * 1000, closing, onError);
}
