/** Real `nfft` and Redis processes for tests. Whatever a test file starts is stopped when the file ends. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect } from 'vitest';
import { findProgram, thisHost } from '../../src/setup/host.js';
import { ensureRedisServer } from '../../src/setup/index.js';
import { projectRoot } from '../../src/setup/paths.js';
import { Caller } from './caller.js';

export const backend = process.env.NFFT_TEST_BACKEND ?? 'cpu';
export const nfft = join(projectRoot, 'dist/cli/main.js');
export type Settings = Record<string, string | number>;

const started = new Set<Program>();
const folders: string[] = [];

export async function killAll() {
  await Promise.all([...started].map((program) => program.kill()));
}

afterAll(async () => {
  await killAll();
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'nfft-test-')));
  return folders.at(-1) as string;
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until<Value>(probe: () => Value | Promise<Value>, timeoutMs = 120_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value as Exclude<Value, false | undefined | null>;
    if (Date.now() > deadline) throw new Error(`Still not true: ${probe.toString()}`);
    await sleep(20);
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** The path of a program that a test needs. Without it the test is skipped, except in CI. */
export function optionalProgram(name: string) {
  const path = findProgram(thisHost(), name);
  if (!path && process.env.CI) throw new Error(`CI needs ${name} on PATH`);
  return path;
}

export class Program {
  readonly child: ChildProcess;
  readonly lines: string[] = [];
  readonly exited: Promise<number | null>;
  running = true;

  constructor(command: string[], settings: Settings = {}, cwd?: string) {
    // The developer's own settings and cloud credentials must not reach a test's servers.
    const inherited = Object.entries(process.env).filter(([name]) => !/^(NFFT|AWS)_/.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      AWS_EC2_METADATA_DISABLED: 'true',
      NFFT_PREBUILT: '1',
      ...settings,
    };
    this.child = spawn(command[0], command.slice(1), { env, cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const input of [this.child.stdout, this.child.stderr]) {
      createInterface({ input: input as NodeJS.ReadableStream }).on('line', (line) => this.lines.push(line));
    }
    started.add(this);
    this.exited = once(this.child, 'close').then(([status]) => {
      this.running = false;
      started.delete(this);
      return status;
    });
  }

  get output() {
    return this.lines.join('\n');
  }

  /** The JSON log, parsed. */
  get records() {
    return this.lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  printed(pattern: RegExp) {
    return until(() => {
      const match = this.output.match(pattern);
      if (!match && !this.running) throw new Error(`It ended without printing ${pattern}:\n${this.output}`);
      return match;
    });
  }

  kill(signal: NodeJS.Signals = 'SIGKILL') {
    this.child.kill(signal);
    return this.exited;
  }
}

/** `wrapper` is a command that the process runs under. */
export function launch(role: string, settings: Settings, wrapper: string[] = []) {
  // Several test servers may share one card.
  const standard = { NFFT_PORT: 0, NFFT_BACKEND: backend, NFFT_MEMORY_BYTES: '2GiB' };
  return new Program([...wrapper, process.execPath, nfft, role], { ...standard, ...settings });
}

export async function start(role: 'serve' | 'api' | 'worker', given: Settings = {}, wrapper: string[] = []) {
  const settings = { ...given, NFFT_DATA_DIR: String(given.NFFT_DATA_DIR ?? scratchFolder()) };
  const program = launch(role, settings, wrapper);
  const [, url] = await program.printed(/"msg":"Ready(?: at ([^"]+))?"/);
  const files = () => readdirSync(join(settings.NFFT_DATA_DIR, 'arrays')).filter((name) => name !== 'nfft-store');
  /** Gives a function that lists the files made since. A count would also fall as earlier tests' files are removed. */
  const watchFiles = () => {
    const earlier = new Set(files());
    return () => files().filter((name) => !earlier.has(name));
  };
  return Object.assign(program, { url, settings, files, watchFiles, caller: new Caller(url) });
}

/** The role must end with `message` before it is ready, and print no password, which in the tests holds "sesame". */
export async function expectRefusal(role: string, settings: Settings, message: RegExp) {
  const program = launch(role, settings);
  await until(() => !program.running || /"msg":"Ready/.test(program.output));
  expect(program.output).toMatch(message);
  expect(program.output).not.toMatch(/sesame/);
  expect(await program.exited).toBe(1);
  return program;
}

export type Service = Awaited<ReturnType<typeof start>>;

export async function startRedis(folder: string, options: string[] = []) {
  const standard = ['--port', '0', '--unixsocket', join(folder, 'socket'), '--dir', folder, '--save', ''];
  const redis = new Program([
    await ensureRedisServer(),
    ...standard,
    '--appendonly',
    'yes',
    '--appendfsync',
    'always',
    ...options,
  ]);
  await redis.printed(/ready to accept connections/i);
  return redis;
}

/** A Redis and a data folder, on which a test starts APIs and workers as it likes. */
export async function startCluster(shared: Settings = {}) {
  const folder = scratchFolder();
  const settings = { NFFT_DATA_DIR: folder, NFFT_REDIS_URL: join(folder, 'socket'), ...shared };
  const cluster = {
    folder,
    settings,
    redis: await startRedis(folder),
    async restartRedis() {
      cluster.redis = await startRedis(folder);
    },
    api: (more: Settings = {}) => start('api', { ...settings, ...more }),
    worker: (more: Settings = {}) => start('worker', { ...settings, ...more }),
  };
  return cluster;
}
