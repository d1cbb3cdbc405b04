import type { Logger } from 'pino';
import type { Config } from '../config/settings.js';
import { Lanes } from '../queue/lanes.js';
import { dueOrphans, forgetOrphans } from '../queue/store-records.js';
import { emptyTrash, readUptime, settleDue } from '../queue/upkeep.js';
import { repeat, tickMs } from '../runtime/repeat.js';
import { messageOf } from '../spec/errors.js';
import { explainFailure } from '../store/store.js';
import type { Services } from './services.js';

/** Removes files that no record names: what a killed upload or a killed worker left. */
async function sweepOrphans({ ledger, store }: Services, orphanSeconds: number, log: Logger): Promise<void> {
  const graceMs = orphanSeconds * 1000;
  await store.check();
  const startedAt = await readUptime(ledger);
  for await (const ids of store.list()) {
    const orphans = await dueOrphans(ledger, ids, graceMs);
    await store.remove(orphans);
    if (orphans.length > 0) log.info(`Removed ${orphans.length} orphaned files`);
  }
  // Whatever was due at the start has now gone, one way or another.
  await forgetOrphans(ledger, startedAt - graceMs);
}

/** Expires jobs and arrays, and removes their files, until the API closes. */
export function startSweeping(services: Services, { leaseSeconds, orphanSeconds }: Config, log: Logger): void {
  const { ledger, store, closing } = services;
  const onError = (error: unknown): void => log.debug(`Sweeping failed, and will be tried again: ${messageOf(error)}`);
  const lanes = new Lanes(ledger, leaseSeconds);
  const tick = tickMs(leaseSeconds);
  void repeat(() => settleDue(lanes), tick, closing, onError);
  let lastFailure: string | undefined;
  const remove = async (ids: string[]): Promise<void> => {
    try {
      await store.remove(ids);
      lastFailure = undefined;
    } catch (error) {
      if (messageOf(error) !== lastFailure) log.warn(`Deleted arrays still take room: ${explainFailure(error)}`);
      lastFailure = messageOf(error);
      throw error;
    }
  };
  void repeat(() => emptyTrash(ledger, remove), tick, closing, onError);
  const sweepEveryMs = Math.min(orphanSeconds / 2, 3600) * 1000;
  const onSweepError = (error: unknown): void =>
    log.warn(`No orphaned files were looked for: ${explainFailure(error)}`);
  void repeat(() => sweepOrphans(services, orphanSeconds, log), sweepEveryMs, closing, onSweepError);
}
