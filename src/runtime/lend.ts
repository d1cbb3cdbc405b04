/** Sends a file through two buffers by turns. A stream takes new memory for each piece, which is slower. */
import { open } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';

/** Each piece stays valid while the next is in use, and is overwritten when the one after that is asked for. */
export type LentPieces = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Node's default of 64 KiB moves large files at under half this size's speed. */
export const chunkBytes = 2 ** 20;

/** What `lendFile` needs of an open file. */
export interface PieceSource {
  read(buffer: Buffer, offset: number, length: number, position: number): Promise<{ bytesRead: number }>;
  close(): Promise<void>;
}

export async function* lendFile(
  path: string,
  start: number,
  bytes: number,
  openFile: (path: string) => Promise<PieceSource> = open,
): AsyncIterable<Uint8Array> {
  const file = await openFile(path);
  const buffers: Buffer[] = [];
  try {
    for (let done = 0, turn = 0; done < bytes; turn = 1 - turn) {
      const length = Math.min(chunkBytes, bytes - done);
      buffers[turn] ??= Buffer.allocUnsafeSlow(length);
      const { bytesRead } = await file.read(buffers[turn], 0, length, start + done);
      if (bytesRead === 0) throw Object.assign(new Error(`${path} shrank before it was sent`), { code: 'ENODATA' });
      done += bytesRead;
      yield buffers[turn].subarray(0, bytesRead);
    }
  } finally {
    // Not awaited: a receiver that has every byte may hang up before the message is ended.
    file.close().catch(() => {});
  }
}

/** Writes the pieces and ends `target`, unless it closes first. Throws what reading throws, and leaves `target` open. */
export async function pour(pieces: LentPieces, target: Writable): Promise<void> {
  const closed = finished(target).then(
    () => false,
    () => false,
  );
  let earlier = Promise.resolve(true);
  for await (const piece of pieces) {
    const written = new Promise<boolean>((resolve) => target.write(piece, (error) => resolve(!error)));
    if (!(await Promise.race([closed, earlier]))) return;
    earlier = written;
  }
  target.end();
}
