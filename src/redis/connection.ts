import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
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

/** ioredis prefers the URL to its options, and reads `redis://name@host` as having an empty password. */
function urlWithPassword({ redisUrl, redisPassword }: RedisAddress): string {
  const url = URL.canParse(redisUrl) ? new URL(redisUrl) : undefined;
  if (!url?.username || url.password || !redisPassword) return redisUrl;
  url.password = encodeURIComponent(redisPassword);
  return url.href;
}

/** Node names the server in the handshake only when told to, and a hosted Redis is often routed by that name. */
async function tlsOptions({ redisUrl, redisCaFile }: RedisAddress): Promise<RedisOptions> {
  if (!redisUrl.startsWith('rediss://') && !redisCaFile) return {};
  const host = URL.canParse(redisUrl) ? new URL(redisUrl).hostname : '';
  const isName = host !== '' && !host.startsWith('[') && !isIP(host);
  return { tls: { ...(isName && { servername: host }), ...(redisCaFile && { ca: await readFile(redisCaFile) }) } };
}

/** This process's open connections, with the URL of each. */
const connections = new Map<Redis, string>();

/**
 * After a failover the old primary keeps its connections, as a replica, while its name leads to the new one. Only a
 * write finds that out, so it takes along the connections that only listen.
 */
function leaveReplica(redisUrl: string, error: Error): boolean {
  if (!/(^|-)(READONLY|MASTERDOWN) /.test(error.message)) return false;
  for (const [redis, url] of connections) {
    if (url === redisUrl && redis.status === 'ready') redis.disconnect(true);
  }
  return true;
}

/** Connects, and from then on reconnects for ever. */
export async function connect(address: RedisAddress, options: RedisOptions, log: Logger): Promise<Redis> {
  const { redisUrl, redisPassword } = address;
  const redis = new Redis(urlWithPassword(address), {
    ...options,
    ...(redisPassword && { password: redisPassword }),
    ...(await tlsOptions(address)),
    reconnectOnError: (error) => leaveReplica(redisUrl, error),
    retryStrategy: (attempt) => Math.min(50 * attempt, 500),
    disconnectTimeout: 200,
  });
  connections.set(redis, redisUrl);
  redis.once('end', () => connections.delete(redis));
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

/** Refuses a replica, and a Redis that would drop jobs to save memory, and warns of one that would lose them in a crash. */
export async function checkDurability(redis: Redis, log: Logger): Promise<void> {
  const info = await redis.info();
  const field = (name: string): string | undefined => info.match(new RegExp(`^${name}:(\\S+)`, 'm'))?.[1];
  if (field('role') === 'slave') throw new Error('The Redis at NFFT_REDIS_URL is a replica. Name its primary.');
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
