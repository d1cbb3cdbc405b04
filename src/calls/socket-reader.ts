/** A socket whose large values go from the kernel straight into their place, which nearly halves their time. */
import { type ConnectOpts, Socket, type SocketConstructorOpts } from 'node:net';
import { ConnectionLostError, FrameReader } from './frames.js';

const slabBytes = 2 ** 16;
/** The system calls count in 32 bits. */
export const mostBytesAtOnce = 2 ** 30;

export class SocketReader extends FrameReader {
  readonly socket: Socket;
  /** Where bytes arrive that have no place yet. What is used of it is handed on, and never written again. */
  #slab: Uint8Array = new Uint8Array();
  /** Bytes that the `FrameReader` was given, less those that were asked of it. */
  #unclaimedBytes = 0;
  #filling: { rest: Uint8Array; resolve(): void; reject(error: Error): void } | undefined;

  constructor(host: string, port: number) {
    // Node's constructor takes `onread`, which its types list only for `connect`.
    const options: SocketConstructorOpts & ConnectOpts = {
      onread: {
        buffer: () => this.#nextBuffer(),
        callback: (count, buffer) => {
          this.#arrive(count, buffer);
          return true;
        },
      },
    };
    const socket = new Socket(options);
    super(socket);
    this.socket = socket.setNoDelay().connect({ host, port });
    socket.on('close', () => this.#filling?.reject(new ConnectionLostError('The connection ended early')));
  }

  override async readInto(target: Uint8Array): Promise<void> {
    const held = this.#unclaimedBytes;
    if (target.length - held < slabBytes || this.socket.destroyed) {
      this.#unclaimedBytes -= target.length;
      return super.readInto(target);
    }
    this.#unclaimedBytes = 0;
    const filled = new Promise<void>((resolve, reject) => {
      this.#filling = { rest: target.subarray(held), resolve, reject };
    });
    await Promise.all([super.readInto(target.subarray(0, held)), filled]);
  }

  override pieces(bytes: number): AsyncGenerator<Uint8Array> {
    this.#unclaimedBytes -= bytes;
    return super.pieces(bytes);
  }

  /** Node asks after each read, so the first bytes of a value may still arrive in the slab. */
  #nextBuffer(): Uint8Array {
    if (this.#filling) return this.#filling.rest.subarray(0, mostBytesAtOnce);
    if (this.#slab.length < slabBytes / 2) this.#slab = Buffer.allocUnsafeSlow(slabBytes);
    return this.#slab;
  }

  #arrive(count: number, buffer: Uint8Array): void {
    const inSlab = buffer === this.#slab;
    if (inSlab) this.#slab = buffer.subarray(count);
    const filling = this.#filling;
    const placed = Math.min(count, filling?.rest.length ?? 0);
    if (filling) {
      if (inSlab) filling.rest.set(buffer.subarray(0, placed));
      filling.rest = filling.rest.subarray(placed);
      if (filling.rest.length === 0) {
        this.#filling = undefined;
        filling.resolve();
      }
    }
    if (placed === count) return;
    this.#unclaimedBytes += count - placed;
    this.socket.emit('data', buffer.subarray(placed, count));
  }
}
