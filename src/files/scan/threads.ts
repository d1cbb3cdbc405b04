/** Reads a table's pieces side by side, in threads that all of an API's requests share. */
import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import { codeOf, ServiceError } from '../../spec/service-error.js';
import type { Piece } from '../table/source.js';
import runTask, { type Outcome } from './task.js';
import { buffersIn } from './transfer.js';

export const threadCount = Math.min(availableParallelism(), 16);
/** What one request may have waiting for the threads, beyond its first piece. */
const mostWaitingBytes = 256 * 2 ** 20;

/** For all requests together. Beyond it, a request waits for one of its pieces before it hands over the next. */
const mostOpenTasks = 2 * threadCount;

let openTasks = 0;
let threads: Promise<Piscina> | undefined;

async function startThreads(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  const pool = new Piscina({
    filename: new URL('thread.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: threadCount,
    idleTimeout: 30_000,
    resourceLimits: { maxOldGenerationSizeMb: 2048 },
  });
  // A task's own failure rejects its promise. The pool replaces a thread that fails between tasks.
  return pool.on('error', () => {});
}

/** Starts the threads that are not running, and has them load the modules that read a table. */
export function warmUpThreads(reader: string): void {
  threads ??= startThreads();
  const modules = [reader, new URL('../curves/scanner.js', import.meta.url).href];
  const load = async (pool: Piscina): Promise<void> => {
    const count = pool.threads.length < threadCount ? threadCount : 0;
    await Promise.all(Array.from({ length: count }, () => pool.run(modules, { name: 'load' })));
  };
  // A failure shows when the table is read.
  threads.then(load).catch(() => {});
}

async function runInThread<Result>(task: unknown, options: Parameters<Piscina['run']>[1]): Promise<Result> {
  threads ??= startThreads();
  openTasks++;
  try {
    return await (await threads).run(task, options);
  } catch (error) {
    if (codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new ServiceError('too_large', 'a part of the table unpacks to over 2 GiB; write smaller row groups');
  } finally {
    openTasks--;
  }
}

/** What a module's function returns for the argument, whose typed arrays the thread takes over. */
export function callInThread<Result>(module: string, name: string, argument: unknown): Promise<Result> {
  return runInThread({ module, name, argument }, { name: 'call', transferList: buffersIn(argument) as never });
}

type Scanned<Result> = Pick<Piece, 'place'> & { outcome: Outcome<Result> };

/** The outcome of each piece, in their order. */
export async function* scanPieces<Result>(
  pieces: AsyncIterable<Piece>,
  scanner: string,
  options: unknown,
): AsyncIterable<Scanned<Result>> {
  const running: { scanned: Promise<Scanned<Result>>; bytes: number }[] = [];
  const isFull = (): boolean =>
    Math.max(running.length, openTasks) > mostOpenTasks ||
    running.reduce((sum, { bytes }) => sum + bytes, 0) > mostWaitingBytes;
  for await (const { reader, content, buffers, heavy, place } of pieces) {
    const task = { reader, content, scanner, options };
    const bytes = buffers.reduce((sum, { length }) => sum + length, 0);
    const transferList = buffers.map(({ buffer }) => buffer) as never;
    const outcome = (heavy ? runInThread(task, { transferList }) : runTask(task)) as Promise<Outcome<Result>>;
    const scanned = outcome.then((each) => ({ outcome: each, place }));
    // Nobody waits for it once an earlier piece has failed.
    scanned.catch(() => {});
    running.push({ scanned, bytes });
    while (running.length > 0 && (!heavy || isFull())) yield await running.splice(0, 1)[0].scanned;
  }
  for (const { scanned } of running) yield await scanned;
}
