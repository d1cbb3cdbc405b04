/** Frames: JSON objects with their length in front, and raw values between them. */
import type { Readable, Writable } from 'node:stream';
import { ServiceError } from '../spec/errors.js';

export const maxFrameBytes = 2 ** 20;
const lengthBytes = 4;
/** Reading stops at this much that nobody has asked for. Below it, a peer's hang-up shows at once. */
const mostBufferedBytes = 2 ** 20;

/** The other side went away, or fell silent for too long. */
export class ConnectionLostError extends Error {
  override readonly name = 'ConnectionLostError';
}

export function encodeFrame(message: object): Buffer {
  const json = JSON.stringify(message);
  const frame = Buffer.allocUnsafe(lengthBytes + Buffer.byteLength(json));
  frame.writeUInt32LE(frame.write(json, lengthBytes));
  return frame;
}

/** Writes a frame and the values after it in one go. They must stay as they are until it settles. */
export function writeFrame(target: Writable, message: object, values: readonly Uint8Array[] = []): Promise<void> {
  const pieces = [encodeFrame(message), ...values];
  return new Promise((resolve, reject) => {
    const settle = (cause?: Error | null): void =>
      cause ? reject(new ConnectionLostError('The connection broke', { cause })) : resolve();
    target.cork();
    for (const [index, piece] of pieces.entries())
      target.write(piece, index === pieces.length - 1 ? settle : undefined);
    target.uncork();
  });
}

/** Reads frames and values from a stream, one request at a time. Each throws `ConnectionLostError` at an early end. */
export class FrameReader {
  readonly #source: Readable;
  readonly #chunks: Uint8Array[] = [];
  #bufferedBytes = 0;
  #lost: ConnectionLostError | undefined;
  #wake = (): void => {};

  constructor(source: Readable) {
    this.#source = source;
    source.on('data', (chunk: Uint8Array) => {
      this.#chunks.push(chunk);
      this.#bufferedBytes += chunk.length;
      if (this.#bufferedBytes > mostBufferedBytes) source.pause();
      this.#wake();
    });
    const lose = (cause?: unknown): void => {
      this.#lost ??= new ConnectionLostError('The connection ended early', { cause });
      this.#wake();
    };
    source.on('error', lose).on('end', lose).on('close', lose);
  }

  /** Throws `bad_request` for what is no frame. */
  async read(limit = maxFrameBytes): Promise<object> {
    const length = (await this.#readBytes(lengthBytes)).readUInt32LE();
    if (length > limit)
      throw new ServiceError('bad_request', `Expected a frame of at most ${limit} bytes, got a length of ${length}`);
    const json = (await this.#readBytes(length)).toString();
    let message: unknown;
    try {
      message = JSON.parse(json);
    } catch (cause) {
      throw new ServiceError('bad_request', 'Expected JSON in a frame', { cause });
    }
    if (typeof message === 'object' && message !== null && !Array.isArray(message)) return message;
    throw new ServiceError('bad_request', 'Expected an object in a frame');
  }

  async readInto(target: Uint8Array): Promise<void> {
    for (let filled = 0; filled < target.length; ) {
      while (this.#chunks.length === 0) await this.#arrival();
      const piece = this.#take(target.length - filled);
      target.set(piece, filled);
      filled += piece.length;
    }
  }

  /** The next `bytes` bytes, in the pieces in which they came. */
  async *pieces(bytes: number): AsyncGenerator<Uint8Array> {
    for (let left = bytes; left > 0; ) {
      while (this.#chunks.length === 0) await this.#arrival();
      const piece = this.#take(left);
      left -= piece.length;
      yield piece;
    }
  }

  async #readBytes(count: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(count);
    await this.readInto(bytes);
    return bytes;
  }

  #arrival(): Promise<void> {
    if (this.#lost) throw this.#lost;
    this.#source.resume();
    return new Promise((resolve) => (this.#wake = resolve));
  }

  #take(most: number): Uint8Array {
    const [chunk] = this.#chunks;
    if (chunk.length > most) this.#chunks[0] = chunk.subarray(most);
    else this.#chunks.shift();
    this.#bufferedBytes -= Math.min(chunk.length, most);
    if (this.#bufferedBytes === 0) this.#source.resume();
    return chunk.subarray(0, most);
  }
}
