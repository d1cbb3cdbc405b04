/** Bytes that a request puts aside and reads again: in memory while they are few, and beyond that in a file. */
import { chunkBytes } from '../../runtime/lend.js';
import { pacer } from '../../runtime/pace.js';

export interface SpoolFile {
  append(blocks: Buffer[]): Promise<void>;
  /** Fills `target`. */
  read(target: Buffer, position: number): Promise<void>;
  close(): Promise<void>;
}

export interface SpoolRoom {
  /** Is told of the bytes that are about to be added, and may refuse them. */
  admit(bytes: number): void;
  /** Without it, all stay in memory. */
  openFile?(): Promise<SpoolFile>;
}

const blockBytes = 2 ** 17;
const blocksPerWrite = 32;

export class Spool {
  readonly #room: SpoolRoom;
  readonly #pace = pacer();
  #file: SpoolFile | undefined;
  #written = 0;
  /** What follows the bytes that were written to the file. */
  #blocks: Buffer[] = [];
  #size = 0;

  constructor(room: SpoolRoom) {
    this.#room = room;
  }

  get size(): number {
    return this.#size;
  }

  /** Resolves with the position at which the bytes start. */
  async append({ buffer, byteOffset, byteLength }: ArrayBufferView): Promise<number> {
    const [bytes, start] = [Buffer.from(buffer, byteOffset, byteLength), this.#size];
    this.#room.admit(byteLength);
    while (this.#size < start + byteLength) {
      if (this.#size % blockBytes === 0) await this.#addBlock();
      this.#size += bytes.copy(this.#blocks[this.#blocks.length - 1], this.#size % blockBytes, this.#size - start);
    }
    return start;
  }

  async #addBlock(): Promise<void> {
    if (this.#blocks.length === blocksPerWrite && this.#room.openFile) {
      this.#file ??= await this.#room.openFile();
      await this.#file.append(this.#blocks);
      [this.#blocks, this.#written] = [[], this.#size];
    }
    this.#blocks.push(Buffer.allocUnsafeSlow(blockBytes));
    await this.#pace();
  }

  /** A copy with memory of its own. It is shorter than `length` where the spool ends first. */
  async read(start: number, length: number): Promise<Buffer<ArrayBuffer>> {
    const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(length, this.#size - start)));
    let filled = Math.max(0, Math.min(bytes.length, this.#written - start));
    if (filled > 0) await this.#file?.read(bytes.subarray(0, filled), start);
    while (filled < bytes.length) {
      const at = start + filled - this.#written;
      filled += this.#blocks[Math.floor(at / blockBytes)].copy(bytes, filled, at % blockBytes);
    }
    await this.#pace();
    return bytes;
  }

  async *chunks(start = 0, end = this.#size): AsyncGenerator<Buffer<ArrayBuffer>> {
    for (let at = start; at < Math.min(end, this.#size); at += chunkBytes)
      yield await this.read(at, Math.min(chunkBytes, end - at));
  }

  async close(): Promise<void> {
    const file = this.#file;
    [this.#file, this.#blocks, this.#written, this.#size] = [undefined, [], 0, 0];
    await file?.close();
  }
}
