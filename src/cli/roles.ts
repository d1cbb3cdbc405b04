/** What `nfft serve`, `nfft api` and `nfft worker` run. */
import type { Logger } from 'pino';
import { checkExposure } from '../api/access.js';
import type { Api } from '../api/server.js';
import { type ConnectedConfig, requireRedis } from '../config/load.js';
import type { Config } from '../config/settings.js';
import { MarkError } from '../store/marks.js';
import { openStore } from '../store/open.js';
import { chooseSlots } from '../workers/slots.js';
import { superviseWorkers } from '../workers/supervisor.js';
import { holdDataFolder, withRecords } from './data-folder.js';

export interface Running {
  /** Of the API, if the role has one. */
  url?: string;
  /** Drains, then stops. */
  stop(): Promise<void>;
}

/** The API's libraries take most of a second to load, which `nfft worker` and a refused start are spared. */
async function createApi(config: ConnectedConfig, log: Logger): Promise<Api> {
  return (await import('../api/server.js')).createApi(config, log);
}

export async function startApi(config: Config, log: Logger): Promise<Running> {
  checkExposure(config);
  const api = await createApi(requireRedis(config), log);
  return { url: await api.listen(), stop: () => api.stop() };
}

export async function startWorkers(config: Config, log: Logger): Promise<Running> {
  const connected = requireRedis(config);
  return superviseWorkers(await chooseSlots(config.backend ?? 'auto', config.devices, log), connected, log);
}

/** The API listens only once a worker is ready, so the first request that connects can be served. */
export async function startAll(config: Config, log: Logger): Promise<Running> {
  checkExposure(config);
  const slots = await chooseSlots(config.backend ?? 'all', config.devices, log);
  const { connected, release } = await holdDataFolder(config, log);
  try {
    // One refusal is clearer than one from each process.
    await withRecords(connected, async (records) => (await openStore(connected, records)).close());
    const [api, workers] = await Promise.all([createApi(connected, log), superviseWorkers(slots, connected, log)]);
    const stop = async (): Promise<void> => {
      await api.stop(workers.stop());
      await release();
    };
    return { url: await api.listen(), stop };
  } catch (error) {
    await release({ unused: error instanceof MarkError });
    throw error;
  }
}
