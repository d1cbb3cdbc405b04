/** How a command comes by its Redis, and by what that records of the store. */
import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Logger } from 'pino';
import { type ConnectedConfig, requireRedis } from '../config/load.js';
import type { Config } from '../config/settings.js';
import { Ledger } from '../queue/ledger.js';
import { storeRecords } from '../queue/store-records.js';
import { PrivateRedis } from '../redis/private-redis.js';
import { createLog } from '../runtime/log.js';
import { ensureRedisServer } from '../setup/index.js';
import { lockFile } from '../store/lock.js';
import type { StoreRecords } from '../store/marks.js';

export interface HeldFolder {
  connected: ConnectedConfig;
  /** Stops the private Redis. If it was made just now and is `unused`, its folder goes too. */
  release: (outcome?: { unused: boolean }) => Promise<void>;
}

/** Locks the data folder, and starts its private Redis unless the settings name another. */
export async function holdDataFolder(config: Config, log: Logger): Promise<HeldFolder> {
  await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
  const lock = await lockFile(join(config.dataDir, 'serve.lock'));
  if (lock === undefined) {
    throw new Error(
      `Another \`nfft serve\` is using ${resolve(config.dataDir)}. Stop it, or set NFFT_DATA_DIR to another folder.`,
    );
  }
  const redis = config.redisUrl ? undefined : await PrivateRedis.start(await ensureRedisServer(), config.dataDir, log);
  return {
    connected: requireRedis({
      ...config,
      ...(redis && { redisUrl: redis.socket, redisPassword: undefined, redisCaFile: undefined }),
    }),
    release: async (outcome) => {
      await (outcome?.unused && redis?.isNew ? redis.discard() : redis?.stop());
      await lock.close();
    },
  };
}

export async function withRecords(
  config: ConnectedConfig,
  use: (records: StoreRecords) => Promise<void>,
): Promise<void> {
  const ledger = await Ledger.connect(config, createLog({ logLevel: 'silent' }, 'store'));
  await use(storeRecords(ledger)).finally(() => ledger.close());
}
