/** What `nfft serve`, `nfft api` and `nfft worker` run. */
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Logger } from 'pino';
import { checkExposure } from '../api/access.js';
import type { Api } from '../api/server.js';
import { type ConnectedConfig, requireRedis } from '../config/load.js';
import type { Config } from '../config/settings.js';
import { PrivateRedis } from '../queue/private-redis.js';
import { ensureRedisServer } from '../setup/index.js';
import { lockFile } from '../store/lock.js';
import { startCrew } from '../workers/crew.js';
import { chooseSlots } from '../workers/slots.js';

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
  return startCrew(await chooseSlots(config.backend ?? 'auto', config.devices, log), connected, log);
}

/** The API listens only once a worker is ready, so the first request that connects can be served. */
export async function startAll(config: Config, log: Logger): Promise<Running> {
  checkExposure(config);
  await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
  if ((await lockFile(join(config.dataDir, 'serve.lock'))) === undefined) {
    throw new Error(
      `Another \`nfft serve\` is using ${resolve(config.dataDir)}. Stop it, or set NFFT_DATA_DIR to another folder.`,
    );
  }
  const slots = await chooseSlots(config.backend ?? 'all', config.devices, log);
  const redis = config.redisUrl ? undefined : await PrivateRedis.start(await ensureRedisServer(), config.dataDir, log);
  try {
    const connected = requireRedis({
      ...config,
      ...(redis && { redisUrl: redis.socket, redisPassword: undefined, redisCaFile: undefined }),
    });
    const [api, crew] = await Promise.all([createApi(connected, log), startCrew(slots, connected, log)]);
    const stop = async (): Promise<void> => {
      await api.stop(crew.stop());
      await redis?.stop();
    };
    return { url: await api.listen(), stop };
  } catch (error) {
    await redis?.stop();
    throw error;
  }
}
