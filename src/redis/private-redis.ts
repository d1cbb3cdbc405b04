import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type FileHandle, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Logger } from 'pino';
import { messageOf } from '../spec/errors.js';
import { lockFile } from '../store/lock.js';
import { repairLog } from './log-repair.js';

const maxSocketPathBytes = 100;
const restartDelayMs = 250;

/** Runs a program that dies with us, even by kill -9: a watcher kills it when our end of its input closes. */
const whileParentLives = 'exec 4<&0; (read -r _ <&4; kill -9 $$) >/dev/null 2>&1 3>&- & exec "$@" 4<&-';

/** The Redis of `nfft serve`: on a unix socket only, syncing every write, and restarted when it dies. */
export class PrivateRedis {
  readonly socket: string;
  /** This start made its folder. */
  isNew = false;
  readonly #command: string[];
  readonly #folder: string;
  readonly #lock: FileHandle;
  readonly #log: Logger;
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  #stopping = false;

  private constructor(program: string, folder: string, socket: string, lock: FileHandle, log: Logger) {
    const settings = {
      port: '0',
      unixsocket: socket,
      unixsocketperm: '700',
      dir: folder,
      appendonly: 'yes',
      appendfsync: 'always',
      // Redis would take a damaged length for the log's end, and drop all that follows without keeping a copy.
      'aof-load-truncated': 'no',
      save: '',
      'maxmemory-policy': 'noeviction',
    };
    this.#command = [program, ...Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value])];
    this.socket = socket;
    this.#folder = folder;
    this.#lock = lock;
    this.#log = log;
  }

  static async start(program: string, dataDir: string, log: Logger): Promise<PrivateRedis> {
    const folder = resolve(dataDir, 'redis');
    const made = await mkdir(folder, { recursive: true, mode: 0o700 });
    // Redis inherits this lock, so two never write one log, even while the last run's is still dying.
    const lock = await lockFile(join(folder, 'lock'), 10);
    if (lock === undefined) throw new Error(`A Redis from an earlier run still uses ${folder}. Stop it first.`);
    let socket = join(folder, 'socket');
    if (Buffer.byteLength(socket) > maxSocketPathBytes) socket = join(await mkdtemp(join(tmpdir(), 'nfft-')), 'socket');
    const redis = new PrivateRedis(program, folder, socket, lock, log);
    redis.isNew = made !== undefined;
    await redis.#launch().catch(async (error) => {
      await redis.stop();
      throw error;
    });
    return redis;
  }

  async #launch(): Promise<void> {
    const repair = await repairLog(this.#folder);
    if (repair) this.#log.warn(repair);
    if (!this.#stopping) await this.#spawn();
  }

  #restartAfter(delayMs: number): void {
    if (this.#stopping) return;
    const onFailure = (error: unknown): void => {
      this.#log.error(messageOf(error));
      this.#restartAfter(8 * restartDelayMs);
    };
    this.#restart = setTimeout(() => void this.#launch().catch(onFailure), delayMs);
  }

  /** Resolves when Redis takes connections, and rejects with its last words if it ends first. */
  #spawn(): Promise<void> {
    // Its own process group keeps Ctrl-C from stopping it before the workers have drained.
    const child = spawn('sh', ['-c', whileParentLives, 'sh', ...this.#command], {
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', this.#lock.fd],
    });
    this.#child = child;
    const lastLines: string[] = [];
    let wasReady = false;
    return new Promise((ready, reject) => {
      for (const input of [child.stdout, child.stderr]) {
        if (!input) continue;
        createInterface({ input }).on('line', (line) => {
          if (lastLines.push(line) > 5) lastLines.shift();
          wasReady ||= /ready to accept connections/i.test(line);
          if (wasReady) ready();
        });
      }
      child.once('error', reject).once('exit', () => child.stdin?.destroy());
      child.once('close', (status, signal) => {
        if (this.#stopping) return;
        const error = new Error(`The private Redis ended (${signal ?? status}):\n${lastLines.join('\n')}`);
        if (!wasReady) return reject(error);
        this.#log.error(error.message);
        this.#restartAfter(signal ? restartDelayMs : 8 * restartDelayMs);
      });
    });
  }

  /** Stops it and removes its folder, which leaves the place free for the one that should have been there. */
  async discard(): Promise<void> {
    await this.stop();
    await rm(this.#folder, { recursive: true, force: true });
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    clearTimeout(this.#restart);
    const child = this.#child;
    if (child?.pid && child.exitCode === null && child.signalCode === null) {
      // Every write is already on disk, so a Redis that will not stop loses nothing by being killed.
      const timer = setTimeout(() => child.kill('SIGKILL'), 5000);
      child.kill('SIGTERM');
      await once(child, 'exit');
      clearTimeout(timer);
    }
    await this.#lock.close();
    if (dirname(this.socket) !== this.#folder) await rm(dirname(this.socket), { recursive: true, force: true });
  }
}
