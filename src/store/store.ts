import type { Readable } from 'node:stream';
import pMap from 'p-map';
import type { LentPieces } from '../runtime/lend.js';
import { codeOf, messageOf, ServiceError } from '../spec/errors.js';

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
  /**
   * The local path at which to write a new array of `bytes` bytes, or that many more of a draft. Refuses if that would
   * fill the disk. The room is held until the draft is committed or removed.
   */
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
  /** The ids of all files, in pages. */
  list(): AsyncIterable<string[]>;
  /** Throws unless the store can be written to. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** A folder or a bucket, whoever owns it. It throws its disk's or its server's own errors. */
export interface RawStore extends Store {
  /** Its path or URL, for the operator. */
  readonly location: string;
  /** A mount can go at any moment and leave a folder that takes writes. A bucket cannot. */
  readonly isMounted: boolean;
  /** Tells apart those who mark at the same moment. All who share a name propose the same mark. */
  readonly markerName: string;
  lend(id: string, range: ByteRange): AsyncIterable<Uint8Array>;
  exists(): Promise<boolean>;
  has(id: string): Promise<boolean>;
  readMark(): Promise<string | undefined>;
  /** Marks a store that has no mark, and makes its folder if need be. */
  writeMark(mark: string): Promise<void>;
  removeMark(): Promise<void>;
}

/** Beside the arrays, in a folder and in a bucket alike, so that a copy of one is a valid other. */
export const markPath = 'nfft-store/mark';

/** A system error's code, or the name that S3 gives its own. */
function causeName(error: unknown): string {
  return codeOf(error) ?? (error instanceof Error ? error.name : 'unknown');
}

/** The error of a file that is not there, or is shorter than its array. */
export function isMissingFile(error: unknown): boolean {
  return ['ENOENT', 'ENODATA', 'NoSuchKey', 'NotFound', 'InvalidRange'].includes(causeName(error));
}

/** For `promise.catch`. */
export function ignoreMissing(error: unknown): undefined {
  if (!isMissingFile(error)) throw error;
  return undefined;
}

export function shortFileError(id: string): Error {
  return Object.assign(new Error(`The file of ${id} is shorter than its array`), { code: 'ENODATA' });
}

/** A file that cannot be removed does not keep the others. */
export async function removeEach(
  ids: string[],
  remove: (id: string) => Promise<unknown>,
  concurrency: number,
): Promise<void> {
  await pMap(ids, remove, { concurrency, stopOnError: false }).catch((all: AggregateError) => {
    throw all.errors[0];
  });
}

function briefCause(error: unknown): string {
  const status = (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
  return status ? `${causeName(error)}, HTTP ${status}` : causeName(error);
}

/** All that the disk or the bucket said, for the operator. */
export function explainFailure(error: unknown): string {
  if (!(error instanceof ServiceError)) return `${messageOf(error)} (${briefCause(error)})`;
  return error.cause === undefined ? error.message : `${error.message}: ${messageOf(error.cause)}`;
}

/** Restates a failure of the disk or the bucket for a caller. Its paths and addresses stay in the log. */
export function storeError(cause: unknown): ServiceError {
  if (cause instanceof ServiceError) return cause;
  const name = causeName(cause);
  if (name === 'ENOSPC' || name === 'EDQUOT')
    return new ServiceError('disk_full', "The store's disk is full", { cause });
  return new ServiceError('store_unavailable', `The array store failed (${briefCause(cause)})`, { cause });
}

/** For `promise.catch`. */
export function throwStoreError(cause: unknown): never {
  throw storeError(cause);
}
