/**
 * A session's shared memory. The addon maps it for large values. Small ones, and all of them where there is no addon,
 * are read and written as in a file.
 */
import { closeSync, openSync, read, readlinkSync, readSync, write, writeSync } from 'node:fs';
import { promisify } from 'node:util';
import { ConnectionLostError } from '../calls/frames.js';
import { type SharedMemory, smallBytes } from '../calls/messages.js';
import { mostBytesAtOnce } from '../calls/socket-reader.js';
import { inSteps, type Mapping, nativeMemory } from './native-memory.js';

type Move = (
  file: number,
  values: Uint8Array,
  start: number,
  length: number,
  position: number,
) => number | Promise<number>;

const [readAsync, writeAsync] = [promisify(read), promisify(write)];
const readOnThread: Move = async (...range) => (await readAsync(...range)).bytesRead;
const writeOnThread: Move = async (...range) => (await writeAsync(...range)).bytesWritten;

const poolThreads = Math.min(Number(process.env.UV_THREADPOOL_SIZE) || 4, 16);
/** A smaller read is over before another thread would have woken. */
const leastReadBytes = 2 ** 18;
/** Linux lets one thread at a time write to a file. So a write goes to a thread only to keep the event loop free. */
const leastWriteBytes = 2 ** 23;

export class SharedFile {
  readonly name: string;
  readonly #file: number;
  #mapping: Mapping | undefined;

  private constructor(name: string, file: number) {
    this.name = name;
    this.#file = file;
  }

  /** Undefined where the worker is another machine's or another user's, or has let the memory go. */
  static open({ path, name }: SharedMemory, flags: 'r' | 'r+'): SharedFile | undefined {
    const isMemory = (link: string): boolean => readlinkSync(link) === `/memfd:${name} (deleted)`;
    let file: number | undefined;
    try {
      if (!/^\/proc\/\d+\/fd\/\d+$/.test(path) || !isMemory(path)) return undefined;
      file = openSync(path, flags);
      if (isMemory(`/proc/self/fd/${file}`)) return new SharedFile(name, file);
    } catch {}
    if (file !== undefined) closeSync(file);
    return undefined;
  }

  async write(values: Uint8Array, position: number): Promise<void> {
    if (await this.#copy('write', values, position)) return;
    return this.#move(values.length < leastWriteBytes ? writeSync : writeOnThread, values, position);
  }

  /** However it ends, no thread writes to `target` afterwards. */
  async read(target: Uint8Array, position: number): Promise<void> {
    if (await this.#copy('read', target, position)) return;
    const threads = Math.min(poolThreads, Math.floor(target.length / leastReadBytes));
    if (threads < 2) return this.#move(readSync, target, position);
    const share = Math.ceil(target.length / threads);
    const reads = Array.from({ length: threads }, (_, thread) =>
      this.#move(readOnThread, target.subarray(thread * share, (thread + 1) * share), position + thread * share),
    );
    await Promise.allSettled(reads);
    await Promise.all(reads);
  }

  /** No read or write may be under way, since the descriptor's number is soon another file's. */
  close(): void {
    closeSync(this.#file);
    this.#mapping?.close();
  }

  /** False for small values, without the addon, and where the system refuses a mapping. */
  async #copy(direction: 'read' | 'write', values: Uint8Array, position: number): Promise<boolean> {
    const native = values.length > smallBytes && nativeMemory();
    if (!native) return false;
    try {
      this.#mapping ??= new native.Mapping(this.#file);
    } catch {
      return false;
    }
    const mapping = this.#mapping;
    await inSteps(values, (rest, done) => native.copier[direction](mapping, rest, position + done));
    return true;
  }

  async #move(move: Move, values: Uint8Array, position: number): Promise<void> {
    try {
      for (let done = 0; done < values.length; ) {
        const count = await move(
          this.#file,
          values,
          done,
          Math.min(values.length - done, mostBytesAtOnce),
          position + done,
        );
        if (count === 0) throw new Error('It has shrunk');
        done += count;
      }
    } catch (cause) {
      throw new ConnectionLostError("The session's memory is gone", { cause });
    }
  }
}
