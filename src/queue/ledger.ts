import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { checkDurability, connect, failFast, type RedisAddress } from '../redis/connection.js';
import { ServiceError } from '../spec/errors.js';
import { letBullPastMemoryLimit, pastMemoryLimit } from './memory-limit.js';
import { formatVersion, keyPrefix, prelude } from './prelude.js';
import { retention } from './retention.js';
import { transitions } from './transitions.js';

/** A caller hears of a frozen Redis within two seconds. */
export const answerWithinMs = 1500;

/** A script's name and Lua. It finds its arguments in `args`, and returns what is to be sent back as JSON. */
export interface Script {
  name: string;
  lua: string;
}

/** Only a script that takes in `newWork` is refused by a Redis at its memory limit. */
export function script(name: string, body: string, { newWork = false } = {}): Script {
  const lua = `${prelude}${retention}${transitions}
    local function main() ${body}
    end
    return cjson.encode({ now = now, reply = main(), damage = damage })`;
  return { name: `nfft:${name}`, lua: newWork ? lua : pastMemoryLimit(lua) };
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

/** What a server answers while it starts, fails over or cannot write to its disk. */
const passingRefusal = /\b(LOADING|BUSY|READONLY|MASTERDOWN|NOREPLICAS|TRYAGAIN|MISCONF)\b/;

/** A script was sent and gave no result, so some or all of it may have run. */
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
  readonly #log: Logger;
  /** A fault that every tick meets is logged once a minute. */
  readonly #logged = new LRUCache<string, true>({ max: 1000, ttl: 60_000 });
  #clockOffset: number | undefined;

  private constructor(redis: Redis, log: Logger) {
    this.redis = redis;
    this.#log = log;
    letBullPastMemoryLimit(redis);
  }

  static async connect(address: RedisAddress, log: Logger): Promise<Ledger> {
    const redis = await connect(address, failFast, log);
    await checkDurability(redis, log).catch((error) => {
      redis.disconnect();
      throw error;
    });
    return new Ledger(redis, log);
  }

  /** Redis's clock as last seen, moved on by ours. */
  now(): number {
    return this.#clockOffset === undefined ? Date.now() : performance.now() + this.#clockOffset;
  }

  async run<Reply = undefined>({ name, lua }: Script, args: object, timeoutMs = answerWithinMs): Promise<Reply> {
    const commands = this.redis as unknown as Commands;
    if (!commands[name]) this.redis.defineCommand(name, { numberOfKeys: 1, lua });
    if (this.redis.status !== 'ready') throw new ServiceError('queue_unavailable', unavailable);
    this.gatherWrites();
    const sentAt = performance.now();
    const text = await withTimeout(commands[name](keyPrefix, JSON.stringify(args)), timeoutMs).catch((error) => {
      throw this.#restate(name, error);
    });
    const { now, reply, damage } = JSON.parse(text);
    for (const fault of list<string>(damage)) this.#logOnce(`The script ${name} met a damaged record, ${fault}`);
    const receivedAt = performance.now();
    if (this.#clockOffset === undefined || receivedAt - sentAt < 200)
      this.#clockOffset = now - (sentAt + receivedAt) / 2;
    return reply;
  }

  /** Only an outage gives `queue_unavailable`, the one error after which another try may help. */
  #restate(scriptName: string, { name, message }: Error): ServiceError {
    // The error itself holds the command's arguments, which have no place in a log.
    const cause = new Error(message);
    if (name !== 'ReplyError' || passingRefusal.test(message))
      return new UnansweredError('queue_unavailable', unavailable, { cause });
    if (/\bOOM\b/.test(message)) {
      const detail = "The queue's Redis is at its maxmemory, and takes no new work until jobs expire or are deleted";
      return new ServiceError('queue_unavailable', detail, { cause });
    }
    this.#logOnce(`The script ${scriptName} failed: ${message}`);
    return new UnansweredError('internal_error', "The queue failed; the service's log has the cause", { cause });
  }

  #logOnce(message: string): void {
    if (this.#logged.has(message)) return;
    this.#logged.set(message, true);
    this.#log.error(message);
  }

  /** The commands that follow in this pass of the event loop leave in one write, so Redis syncs once for them all. */
  gatherWrites(): void {
    const { stream } = this.redis;
    if (stream.writableCorked > 0) return;
    stream.cork();
    setImmediate(() => stream.uncork());
  }

  close(): void {
    this.redis.disconnect();
  }
}
