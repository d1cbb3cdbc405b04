import type { Writable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { ConnectionLostError } from '../../calls/frames.js';

export type Pieces = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** A stream's own mark is smaller than one piece from a socket, so it would make every piece wait. */
const mostUnsentBytes = 2 ** 20;

function drained(target: Writable): Promise<void> {
  return new Promise((resolve) => {
    const settle = (): void => {
      target.off('drain', settle).off('close', settle);
      resolve();
    };
    target.on('drain', settle).on('close', settle);
  });
}

/** Writes the pieces no faster than `target` takes them, and leaves it open. Each wait for it goes through `watch`. */
export async function forward(pieces: Pieces, target: Writable, watch = (wait: Promise<void>) => wait): Promise<void> {
  for await (const piece of pieces) {
    if (target.destroyed) throw new ConnectionLostError('The connection broke');
    if (!target.write(piece) && target.writableLength > mostUnsentBytes) await watch(drained(target));
  }
}

/** A caller who stops reading is dropped after as long as one who stops sending. */
export function forwardToCaller(pieces: Pieces, { raw, server }: FastifyReply): Promise<void> {
  return forward(pieces, raw, (wait) => {
    raw.setTimeout(server.config.uploadIdleSeconds * 1000);
    return wait;
  });
}

export async function gather(pieces: AsyncIterable<Uint8Array>): Promise<Uint8Array[]> {
  const all: Uint8Array[] = [];
  for await (const piece of pieces) all.push(piece);
  return all;
}
