import { readFileSync } from 'node:fs';
import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf } from '../spec/errors.js';

export interface RedisAddress {
  /** `redis://…`, `rediss://…` for TLS, or the path of a unix socket. */
  redisUrl: string;
  redisPassword?: string | undefined;
  redisCaFile?: string | undefined;
}

const firstConnectionMs = 30_000;

/** Fails a command at once while Redis is away, and never sends one twice. */
export const failFast: RedisOptions = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  socketTimeout: 30_000,
};

/** Connects, and from then on reconnects for ever. */
export async function connect(address: RedisAddress, options: RedisOptions, log: Logger): Promise<Redis> {
  const { redisUrl, redisPassword, redisCaFile } = address;
  const redis = new Redis(redisUrl, {
    ...options,
    ...(redisPassword && { password: redisPassword }),
    ...(redisCaFile && { tls: { ca: readFileSync(redisCaFile) } }),
    retryStrategy: (attempt) => Math.min(50 * attempt, 500),
    disconnectTimeout: 200,
  });
  let down = false;
  redis.on('error', (error) => {
    // The message alone: the error of a refused AUTH carries the password.
    if (!down) log.warn(`Redis is out of reach: ${messageOf(error)}`);
    down = true;
  });
  redis.on('ready', () => {
    if (down) log.info('Redis is back');
    down = false;
  });
  await untilReady(redis).catch((error) => {
    redis.disconnect();
    throw new Error(`Cannot use the Redis at NFFT_REDIS_URL: ${messageOf(error)}`);
  });
  return redis;
}

/** Redis may still be starting, so only a refusal of our password or its certificate ends the wait early. */
function untilReady(redis: Redis): Promise<void> {
  return new Promise((resolve, reject) => {
    let last = new Error('no answer');
    const timer = setTimeout(() => reject(last), firstConnectionMs).unref();
    const onError = (error: Error): void => {
      last = error;
      if (/WRONGPASS|NOAUTH|NOPERM|certificate/i.test(error.message)) reject(error);
    };
    redis.on('error', onError).once('ready', () => {
      clearTimeout(timer);
      redis.off('error', onError);
      resolve();
    });
  });
}

/** Refuses a Redis that would drop jobs to save memory, and warns of one that would lose them in a crash. */
export async function checkDurability(redis: Redis, log: Logger): Promise<void> {
  const info = await redis.info();
  const field = (name: string): string | undefined => info.match(new RegExp(`^${name}:(\\S+)`, 'm'))?.[1];
  const policy = field('maxmemory_policy') ?? 'noeviction';
  if (policy !== 'noeviction' && field('maxmemory') !== '0') {
    throw new Error(`Redis has maxmemory-policy ${policy}, which would evict jobs. Set it to noeviction.`);
  }
  // Hosted servers often refuse CONFIG.
  const setting = await redis.config('GET', 'appendfsync').catch(() => undefined);
  if (field('aof_enabled') === '0' || (Array.isArray(setting) && setting[1] !== 'always')) {
    log.warn(
      'Redis does not sync every write, so its crash can lose accepted jobs. Set appendonly yes and appendfsync always.',
    );
  }
}
