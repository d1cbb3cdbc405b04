import type { Readable } from 'node:stream';
import type { LentPieces } from '../runtime/lend.js';
import { codeOf, ServiceError } from '../spec/errors.js';

/** Both ends are included, as in HTTP. */
export interface ByteRange {
  start: number;
  end: number;
}

export interface LocalFile {
  path: string;
  release(): void;
}

/** Immutable .npy files by id. An array exists for callers only once the ledger records it, after `commit`. */
export interface Store {
  /** The local path at which to write a new array of `bytes` bytes. Refuses if that would fill the disk. */
  draft(id: string, bytes: number): Promise<string>;
  /** Makes a written draft durable, and readable from every machine. */
  commit(id: string): Promise<void>;
  /** The array as a local file, which stays until it is released. */
  open(id: string, bytes: number): Promise<LocalFile>;
  read(id: string, range: ByteRange): Promise<Readable>;
  /** The same bytes, faster, for a reader that keeps none of them. */
  lend(id: string, range: ByteRange): LentPieces;
  /** Removes arrays or drafts, whether or not they exist. */
  remove(ids: string[]): Promise<void>;
  /** The ids of all that was last written before a time, in pages. */
  listOlderThan(timeMs: number): AsyncIterable<string[]>;
  /** Throws unless the store can be reached. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** Restates a failure of the disk or the bucket for a caller. Its paths and addresses stay in the log. */
export function storeError(cause: unknown): ServiceError {
  if (cause instanceof ServiceError) return cause;
  const code = codeOf(cause) ?? (cause instanceof Error ? cause.name : 'unknown');
  if (code === 'ENOSPC' || code === 'EDQUOT')
    return new ServiceError('disk_full', "The store's disk is full", { cause });
  const missing = code === 'ENOENT' || code === 'NoSuchKey';
  const hint = missing ? ': a file is missing. Every API and worker must use the same NFFT_STORE_URL' : '';
  return new ServiceError('store_unavailable', `The array store failed (${code})${hint}`, { cause });
}

/** For `promise.catch`. */
export function throwStoreError(cause: unknown): never {
  throw storeError(cause);
}
