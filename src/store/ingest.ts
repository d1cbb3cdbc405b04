/** The one place where what a caller sends becomes a .npy file in the store. */
import { randomUUID } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { checkNpyLength, fileBytes, type NpyHeader, parseNpyHeader } from '../arrays/npy.js';
import { type ArrayLayout, dataBytes } from '../spec/dtype.js';
import { ServiceError } from '../spec/errors.js';
import type { Origin } from '../spec/origin.js';
import { syncingAhead, writeNewFile } from './disk.js';
import { type Store, storeError } from './store.js';

/** An array in the store, as the ledger records it. */
export interface ArrayRecord extends NpyHeader {
  id: string;
  origin?: Origin | undefined;
}

export interface Upload extends ArrayRecord {
  /** Of the file's bytes, when asked for. */
  checksum?: number;
}

export interface IngestOptions {
  maxArrayBytes: number;
  checksum?: boolean;
  /** May refuse the array once its size is known, before any of it is written. */
  admit?(bytes: number): Promise<void>;
}

export type Chunks = AsyncIterator<Buffer> | Iterator<Buffer>;

export function checkArrayBytes(array: ArrayLayout, maxArrayBytes: number): void {
  if (dataBytes(array) <= maxArrayBytes) return;
  const detail = `expected an array of at most ${maxArrayBytes} bytes (NFFT_MAX_ARRAY_BYTES), got ${dataBytes(array)}`;
  throw new ServiceError('too_large', detail);
}

/** Reads just far enough to know the header. */
async function readStart(chunks: Chunks): Promise<{ header: NpyHeader; start: Buffer }> {
  let start: Buffer = Buffer.alloc(0);
  for (;;) {
    const next = await chunks.next();
    if (next.done) checkNpyLength(undefined, start.length);
    start = start.length === 0 ? next.value : Buffer.concat([start, next.value]);
    const header = parseNpyHeader(start);
    if (header) return { header, start };
  }
}

/** The whole file, stopped as soon as it proves longer than its header says. */
async function* readChecked(header: NpyHeader, start: Buffer, chunks: Chunks): AsyncIterable<Buffer> {
  const expected = fileBytes(header);
  let bytes = 0;
  for (let chunk: Buffer | undefined = start; chunk; chunk = (await chunks.next()).value) {
    bytes += chunk.length;
    if (bytes > expected) break;
    yield chunk;
  }
  checkNpyLength(header, bytes);
}

/** Reads and checks the header of a .npy file that is arriving. `pieces` is the whole file, of `bytes`. */
export async function openNpy(
  chunks: Chunks,
  maxArrayBytes: number,
): Promise<{ header: NpyHeader; bytes: number; pieces: AsyncIterable<Buffer> }> {
  const { header, start } = await readStart(chunks);
  checkArrayBytes(header, maxArrayBytes);
  return { header, bytes: fileBytes(header), pieces: readChecked(header, start, chunks) };
}

async function* summing(upload: Upload, pieces: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const piece of pieces) {
    upload.checksum = crc32(piece, upload.checksum);
    yield piece;
  }
}

/**
 * Streams one array into a draft, which the caller commits or removes. A refused array leaves no file.
 * The source stays open on a refusal, so that an HTTP request can still be answered.
 */
export async function ingest(store: Store, chunks: Chunks, options: IngestOptions): Promise<Upload> {
  const { header, bytes, pieces } = await openNpy(chunks, options.maxArrayBytes);
  await options.admit?.(bytes);
  const upload: Upload = { id: randomUUID(), ...header };
  const path = await store.draft(upload.id, bytes);
  try {
    await writeNewFile(path, syncingAhead(path, options.checksum ? summing(upload, pieces) : pieces));
    return upload;
  } catch (error) {
    await store.remove([upload.id]).catch(() => {});
    throw storeError(error);
  }
}
