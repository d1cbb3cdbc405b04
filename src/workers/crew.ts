import type { Logger } from 'pino';
import type { ConnectedConfig } from '../config/load.js';
import { Ledger } from '../queue/ledger.js';
import type { Slot } from './slots.js';
import { Supervisor } from './supervisor.js';

export interface Crew {
  /** Drains every worker. */
  stop(): Promise<void>;
}

/** Starts a machine's workers, and throws if not one of them comes up. */
export async function startCrew(slots: Slot[], config: ConnectedConfig, log: Logger): Promise<Crew> {
  const ledger = await Ledger.connect(config, log.child({}, { level: 'error' }));
  const supervisors: Supervisor[] = [];
  const failures: (string | undefined)[] = [];
  // The GPUs first, or the CPU would take the `auto` jobs that are already waiting.
  for (const backend of ['cuda', 'cpu']) {
    const group = slots
      .filter((slot) => slot.backend === backend)
      .map((slot) => new Supervisor(slot, config, ledger, log));
    supervisors.push(...group);
    failures.push(...(await Promise.all(group.map((supervisor) => supervisor.start()))));
  }
  const stop = async (): Promise<void> => {
    await Promise.all(supervisors.map((supervisor) => supervisor.stop()));
    ledger.close();
  };
  if (failures.includes(undefined)) return { stop };
  await stop();
  throw new Error(`No worker could start: ${[...new Set(failures)].join('; ')}`);
}
