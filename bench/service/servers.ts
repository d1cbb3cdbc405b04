import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pino } from 'pino';
import { PrivateRedis } from '../../src/redis/private-redis.js';
import { ensureRedisServer } from '../../src/setup/index.js';
import { projectRoot } from '../../src/setup/paths.js';
import type { Options } from '../options.js';

export const nfft = join(projectRoot, 'dist/cli/main.js');

/** A failure's cause is often only in the server's log. The rest is not parsed, which would disturb the timings. */
function showErrors(log: Buffer): void {
  const mark = '"level":50';
  if (!log.includes(mark)) return;
  for (const line of log.toString().split('\n')) if (line.includes(mark)) console.error(line);
}

/** Servers on loopback, with a data folder that goes when they stop. */
export class Servers {
  readonly folder: string;
  private readonly closers: (() => unknown)[] = [];
  private readonly wrapper: string[];

  /** `wrapper` is a command that the servers run under, and which must replace itself with them. */
  constructor(parent: string, wrapper: string[] = []) {
    this.wrapper = wrapper;
    this.folder = mkdtempSync(join(parent, 'servers-'));
  }

  /** Resolves with the URL that the program says it is ready at. */
  start(script: string, parameters: string[]): Promise<string> {
    const [program, ...rest] = [...this.wrapper, process.execPath, script, ...parameters];
    const child = spawn(program, rest, { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
    const kill = (): boolean => child.kill();
    process.once('exit', kill);
    this.onStop(() => process.off('exit', kill) && kill() && once(child, 'exit'));
    const input = child.stdout as NodeJS.ReadableStream;
    return new Promise((resolve, reject) => {
      child.once('exit', () => reject(new Error(`${script} ${parameters[0]} did not start`)));
      const lines = createInterface({ input }).on('line', (line) => {
        const url = line.match(/Ready at ([^"\s]+)/)?.[1];
        if (!url) return;
        lines.close();
        input.on('data', showErrors).resume();
        resolve(url);
      });
    });
  }

  /** `nfft serve`, with its safe defaults. */
  serve({ backend, threads, tensorCores }: Options, others: Record<string, string> = {}): Promise<string> {
    const flags = { port: 0, 'data-dir': this.folder, backend, threads, 'tensor-cores': tensorCores ? 'on' : 'off' };
    return this.start(nfft, [
      'serve',
      ...Object.entries({ ...flags, ...others }).map(([name, value]) => `--${name}=${value}`),
    ]);
  }

  /** The Redis that `serve` would start, alone. */
  async redis(): Promise<void> {
    const redis = await PrivateRedis.start(await ensureRedisServer(), this.folder, pino({ level: 'silent' }));
    this.onStop(() => redis.stop());
  }

  get redisSocket(): string {
    return join(this.folder, 'redis', 'socket');
  }

  onStop(close: () => unknown): void {
    this.closers.unshift(close);
  }

  async stop(): Promise<void> {
    for (const close of this.closers) await close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
