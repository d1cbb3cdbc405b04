/** NumPy's .npz: a zip of .npy files. */
import type { FileHandle } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { chunkBytes } from '../runtime/lend.js';
import { messageOf, quote, ServiceError } from '../spec/errors.js';
import { closeOnDisk, diskCall, openOnDisk } from '../store/disk.js';
import { throwStoreError } from '../store/store.js';

const maxMembers = 10_000;
/** The members' names, comments and extra fields stay in memory, at up to 40 times their size. */
const maxIndexBytes = 2 ** 20;

/** The zip on the store's disk, whose failures are the store's and not the file's. */
class DiskReader extends yauzl.RandomAccessReader {
  readonly #file: FileHandle;

  constructor(file: FileHandle) {
    super();
    this.#file = file;
  }

  async *#pieces(start: number, end: number): AsyncIterable<Buffer> {
    for (let at = start; at < end; ) {
      const buffer = Buffer.allocUnsafe(Math.min(chunkBytes, end - at));
      const { bytesRead } = await diskCall(() => this.#file.read(buffer, 0, buffer.length, at)).catch(throwStoreError);
      if (bytesRead === 0) return;
      at += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.#pieces(start, end), { objectMode: false });
  }
}

function damaged(cause: unknown): ServiceError {
  if (cause instanceof ServiceError) return cause;
  return new ServiceError('invalid_array', `the .npz file is damaged or cut short: ${messageOf(cause)}`);
}

function listEntries(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  let indexBytes = 0;
  return new Promise((resolve, reject) => {
    if (zip.entryCount > maxMembers) throw new Error(`it lists over ${maxMembers} arrays`);
    zip.on('error', reject).on('end', () => resolve(entries));
    zip.on('entry', (entry: Entry) => {
      entries.push(entry);
      indexBytes += entry.fileNameLength + entry.extraFieldLength + entry.fileCommentLength;
      if (indexBytes <= maxIndexBytes) return zip.readEntry();
      const expected = `a .npz file whose names and comments take at most ${maxIndexBytes} bytes`;
      reject(new ServiceError('too_large', `expected ${expected}; save only the arrays that the job needs`));
    });
    zip.readEntry();
  });
}

export class Npz {
  readonly #file: FileHandle | undefined;
  readonly #zip: ZipFile;
  readonly #members: Map<string, Entry>;
  readonly #maxBytes: number;
  #unpackedBytes = 0;

  private constructor(zip: ZipFile, entries: Entry[], maxBytes: number, file?: FileHandle) {
    const arrays = entries.filter(({ fileName }) => fileName.endsWith('.npy') && !fileName.startsWith('__MACOSX/'));
    this.#file = file;
    this.#zip = zip;
    this.#members = new Map(arrays.map((entry) => [entry.fileName.slice(0, -'.npy'.length), entry]));
    this.#maxBytes = maxBytes;
  }

  /** The file has `bytes`. All that is read from it may unpack to `maxBytes`. */
  static async open(path: string, bytes: number, maxBytes: number): Promise<Npz> {
    const file = await openOnDisk(path).catch(throwStoreError);
    try {
      const zip = await yauzl.fromRandomAccessReaderPromise(new DiskReader(file), bytes, { autoClose: false });
      return new Npz(zip, await listEntries(zip), maxBytes, file);
    } catch (error) {
      closeOnDisk(file).catch(() => {});
      throw damaged(error);
    }
  }

  static async inMemory(file: Buffer, maxBytes: number): Promise<Npz> {
    try {
      const zip = await yauzl.fromBufferPromise(file);
      return new Npz(zip, await listEntries(zip), maxBytes);
    } catch (error) {
      throw damaged(error);
    }
  }

  get names(): string[] {
    return [...this.#members.keys()];
  }

  get description(): string {
    if (this.#members.size === 0) return 'a zip file with no .npy file in it; save a workbook as CSV';
    return `the arrays ${this.names.slice(0, 20).map(quote).join(', ')}`;
  }

  /** A member's .npy file. yauzl stops one that unpacks past its stated size, but checks no checksum. */
  async *read(name: string): AsyncGenerator<Buffer> {
    const entry = this.#members.get(name);
    if (!entry) throw new ServiceError('invalid_array', `expected an array ${quote(name)}, got ${this.description}`);
    this.#unpackedBytes += entry.uncompressedSize;
    if (this.#unpackedBytes > this.#maxBytes) {
      const limit = `at most ${this.#maxBytes} bytes (NFFT_MAX_ARRAY_BYTES)`;
      throw new ServiceError('too_large', `expected a .npz file that unpacks to ${limit}, got ${this.#unpackedBytes}`);
    }
    let checksum = 0;
    try {
      const open = promisify<Entry, NodeJS.ReadableStream>(this.#zip.openReadStream.bind(this.#zip));
      for await (const chunk of await open(entry)) {
        checksum = crc32(chunk, checksum);
        yield chunk as Buffer;
      }
    } catch (error) {
      throw damaged(error);
    }
    if (checksum !== entry.crc32) throw damaged(`${quote(name)} fails its checksum`);
  }

  close(): void {
    this.#zip.close();
    if (this.#file) closeOnDisk(this.#file).catch(() => {});
  }
}
