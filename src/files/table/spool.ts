/** Bytes that a request puts aside and reads again: in memory while they are few, and beyond that in a file. */
import { EventEmitter, once } from 'node:events';
import { totalmem } from 'node:os';
import { chunkBytes } from '../../runtime/lend.js';
import { pacer } from '../../runtime/pace.js';

export interface SpoolFile {
  append(blocks: Buffer[]): Promise<void>;
  /** Fills `target`. */
  read(target: Buffer, position: number): Promise<void>;
  close(): Promise<void>;
}

export interface SpoolRoom {
  /** Is told of the bytes that are about to be added, and may refuse them. A negative number gives some back. */
  admit(bytes: number): void;
  /** Without it, all stay in memory. */
  openFile?(): Promise<SpoolFile>;
}

/** Neighbours that are both shorter are joined, so that a trickle does not become a million buffers. */
const shortBlockBytes = 2 ** 14;
/** A write starts at the first size. While one is under way, up to the second may wait for the next. */
const writeBytes = { least: 4 * 2 ** 20, most: 16 * 2 ** 20 };

/** What all of this process's spools may still leave in their owners' memory. */
let spareMemory = Math.min(2 ** 30, totalmem() / 8, (process.constrainedMemory() || Number.POSITIVE_INFINITY) / 8);

/** Makes a request's spools. The file of one that `mayLast` can be kept as an array. */
export type NewSpool = (options?: { mayLast: boolean }) => Spool;

export class Spool {
  readonly #room: SpoolRoom;
  readonly #pace = pacer();
  #file: SpoolFile | undefined;
  /** The last write, which ends at `#written`. A failure stays here, for every later call to meet. */
  #writing = Promise.resolve();
  #isWriting = false;
  #written = 0;
  /** What follows. */
  #blocks: { start: number; bytes: Buffer }[] = [];
  #size = 0;
  #borrowedMemory = 0;
  #state: 'growing' | 'complete' | 'closed' = 'growing';
  /** Tells of each write that starts, and of a new state. */
  readonly #changes = new EventEmitter();

  constructor(room: SpoolRoom) {
    this.#room = room;
  }

  get size(): number {
    return this.#size;
  }

  /** Whether its owner may keep so many bytes in memory until it is closed, in place of appending them. */
  mayKeep(bytes: number): boolean {
    if (bytes > spareMemory || this.#state === 'closed') return false;
    this.#room.admit(bytes);
    spareMemory -= bytes;
    this.#borrowedMemory += bytes;
    return true;
  }

  /** Resolves with the position at which the bytes start. They are not copied, and so must not change. */
  async append({ buffer, byteOffset, byteLength }: ArrayBufferView): Promise<number> {
    this.#checkOpen();
    const [bytes, start, last] = [Buffer.from(buffer, byteOffset, byteLength), this.#size, this.#blocks.at(-1)];
    this.#room.admit(byteLength);
    if (last && Math.max(last.bytes.length, byteLength) < shortBlockBytes)
      last.bytes = Buffer.concat([last.bytes, bytes]);
    else this.#blocks.push({ start, bytes });
    this.#size += byteLength;
    if (this.#size - this.#written > (this.#isWriting ? writeBytes.most : writeBytes.least)) {
      await this.#writing;
      this.#startWriting();
    }
    await this.#pace();
    return start;
  }

  #startWriting(): void {
    const room = this.#room;
    if (!room.openFile || this.#blocks.length === 0) return;
    const [earlier, blocks] = [this.#writing, this.#blocks.map(({ bytes }) => bytes)];
    const write = async (): Promise<void> => {
      await earlier;
      this.#file ??= await room.openFile?.();
      await this.#file?.append(blocks);
    };
    [this.#blocks, this.#written, this.#isWriting] = [[], this.#size, true];
    this.#writing = write().finally(() => {
      this.#isWriting = false;
    });
    this.#writing.catch(() => {});
    this.#changes.emit('change');
  }

  /** Whether it has outgrown its memory. If so, all of it is then in its file. */
  async flush(): Promise<boolean> {
    if (this.#written === 0) return false;
    this.#startWriting();
    await this.#writing;
    return true;
  }

  /** Follows the last `append`. */
  complete(): void {
    this.#state = 'complete';
    this.#changes.emit('change');
  }

  /** For a reader that follows the writer: waits until the file has more than `size` bytes, or the spool is complete. */
  async exceed(size: number): Promise<void> {
    while (this.#state === 'growing' && this.#written <= size) await once(this.#changes, 'change');
    this.#checkOpen();
  }

  #checkOpen(): void {
    if (this.#state === 'closed') throw new Error('The spool is closed');
  }

  /** A copy with memory of its own. It is shorter than `length` where the spool ends first. */
  async read(start: number, length: number): Promise<Buffer<ArrayBuffer>> {
    const copy = Buffer.allocUnsafeSlow(Math.max(0, Math.min(length, this.#size - start)));
    const inFile = copy.subarray(0, Math.max(0, this.#written - start));
    for (const block of this.#blocks) {
      const shift = block.start - start;
      if (shift < copy.length && -shift < block.bytes.length)
        block.bytes.copy(copy, Math.max(shift, 0), Math.max(-shift, 0));
    }
    if (inFile.length > 0) {
      await this.#writing;
      this.#checkOpen();
      await this.#file?.read(inFile, start);
    }
    await this.#pace();
    return copy;
  }

  async *chunks(start = 0, end = this.#size): AsyncGenerator<Buffer<ArrayBuffer>> {
    for (let at = start; at < Math.min(end, this.#size); at += chunkBytes)
      yield await this.read(at, Math.min(chunkBytes, end - at));
  }

  /** Closes it while the request goes on, which may then use its room again. */
  async discard(): Promise<void> {
    this.#checkOpen();
    this.#room.admit(-this.#size);
    await this.close();
  }

  async close(): Promise<void> {
    this.#state = 'closed';
    this.#changes.emit('change');
    spareMemory += this.#borrowedMemory;
    [this.#blocks, this.#written, this.#size, this.#borrowedMemory] = [[], 0, 0, 0];
    await this.#writing.catch(() => {});
    const file = this.#file;
    this.#file = undefined;
    await file?.close();
  }
}
