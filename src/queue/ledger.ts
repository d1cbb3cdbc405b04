import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { ServiceError } from '../spec/errors.js';
import { checkDurability, connect, failFast, type RedisAddress } from './connection.js';
import { formatVersion, keyPrefix, prelude } from './prelude.js';

/** A caller hears of a frozen Redis within two seconds. */
export const answerWithinMs = 1500;

/** A script's name and Lua. It finds its arguments in `args`, and returns what is to be sent back as JSON. */
export interface Script {
  name: string;
  lua: string;
}

export function script(name: string, body: string): Script {
  const lua = `${prelude}\nlocal function main()\n${body}\nend\nreturn cjson.encode({ now = now, reply = main() })`;
  return { name: `nfft:${name}`, lua };
}

/** Lua cannot tell an empty list from an empty table, and encodes both as `{}`. */
export function list<Item>(items: Item[]): Item[] {
  return Array.isArray(items) ? items : [];
}

export function checkVersion(kind: string, { v }: { v: string }): void {
  if (Number(v) === formatVersion) return;
  throw new ServiceError(
    'unsupported_version',
    `This ${kind} is stored in format ${v}, and this release reads format ${formatVersion}`,
  );
}

const unavailable = 'The queue is not available; try again shortly';

/** A script was sent and no reply came, so it may or may not have run. */
export class UnansweredError extends ServiceError {}

function withTimeout<Result>(pending: Promise<Result>, timeoutMs: number): Promise<Result> {
  return new Promise((resolve, reject) => {
    // If our own event loop was busy, the reply may be waiting in the socket: look there once more.
    const timer = setTimeout(() => setImmediate(() => reject(new Error(`No answer in ${timeoutMs} ms`))), timeoutMs);
    pending.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

type Commands = Record<string, (prefix: string, args: string) => Promise<string>>;

/** The record in Redis of all jobs, batches, arrays and workers. Each change is one atomic script. */
export class Ledger {
  readonly redis: Redis;
  #clockOffset: number | undefined;

  private constructor(redis: Redis) {
    this.redis = redis;
  }

  static async connect(address: RedisAddress, log: Logger): Promise<Ledger> {
    const redis = await connect(address, failFast, log);
    await checkDurability(redis, log).catch((error) => {
      redis.disconnect();
      throw error;
    });
    return new Ledger(redis);
  }

  /** Redis's clock as last seen, moved on by ours. */
  now(): number {
    return this.#clockOffset === undefined ? Date.now() : performance.now() + this.#clockOffset;
  }

  async run<Reply = undefined>({ name, lua }: Script, args: object, timeoutMs = answerWithinMs): Promise<Reply> {
    const commands = this.redis as unknown as Commands;
    if (!commands[name]) this.redis.defineCommand(name, { numberOfKeys: 1, lua });
    if (this.redis.status !== 'ready') throw new ServiceError('queue_unavailable', unavailable);
    this.#gatherWrites();
    const sentAt = performance.now();
    const text = await withTimeout(commands[name](keyPrefix, JSON.stringify(args)), timeoutMs).catch((error) => {
      // A failed command holds its arguments, which have no place in a log.
      throw new UnansweredError('queue_unavailable', unavailable, { cause: new Error(error.message) });
    });
    const { now, reply } = JSON.parse(text);
    const receivedAt = performance.now();
    if (this.#clockOffset === undefined || receivedAt - sentAt < 200)
      this.#clockOffset = now - (sentAt + receivedAt) / 2;
    return reply;
  }

  /** Commands of one turn of the event loop leave in one write, so Redis syncs once for them all. */
  #gatherWrites(): void {
    const { stream } = this.redis;
    if (stream.writableCorked > 0) return;
    stream.cork();
    setImmediate(() => stream.uncork());
  }

  close(): void {
    this.redis.disconnect();
  }
}
