import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  type S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { writeNewFile } from './disk.js';
import { FileCache } from './file-cache.js';
import { fileOfId, idOfFile } from './folder.js';
import { createS3Client } from './s3-client.js';
import { claimScratch, type Scratch, type ScratchOptions } from './scratch.js';
import {
  type ByteRange,
  ignoreMissing,
  type LocalFile,
  markPath,
  type RawStore,
  removeEach,
  shortFileError,
  throwStoreError,
} from './store.js';

export interface S3Options {
  url: URL;
  /** Of a server other than AWS. */
  endpoint: string | undefined;
  cacheBytes: number;
  scratch: ScratchOptions;
}

const minPartBytes = 8 * 2 ** 20;
const maxParts = 10_000;
/** Anyone may ask whether the service is ready, and a bucket charges for each write. */
const probeFreshMs = 5000;
const inTime = (): { abortSignal: AbortSignal } => ({ abortSignal: AbortSignal.timeout(15_000) });

/** Arrays as objects in a bucket. */
export class S3Store implements RawStore {
  readonly location: string;
  readonly isMounted = false;
  /** Not every server has a write that fails if the key exists, so all who mark one place write the same. */
  readonly markerName: string;
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #cache: FileCache;
  readonly #scratch: Scratch;
  /** This process's own, since Google's store limits the writes to any one key. */
  readonly #probePath = `${dirname(markPath)}/probe-${randomUUID()}`;
  #probe: { result: Promise<void>; startedAt: number } | undefined;

  private constructor({ url, endpoint, cacheBytes }: S3Options, scratch: Scratch) {
    this.#client = createS3Client(endpoint);
    this.#bucket = url.hostname;
    this.#prefix = decodeURIComponent(url.pathname).replace(/\/*$/, '/').slice(1);
    this.location = `s3://${this.#bucket}/${this.#prefix}`;
    this.markerName = this.location;
    this.#cache = new FileCache(scratch.files, cacheBytes);
    this.#scratch = scratch;
  }

  static async create(options: S3Options): Promise<S3Store> {
    return new S3Store(options, await claimScratch(options.scratch));
  }

  #locate(path: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + path };
  }

  draft(id: string, bytes: number): Promise<string> {
    return this.#scratch.files.draft(id, bytes);
  }

  async commit(id: string): Promise<void> {
    const { files } = this.#scratch;
    const size = await files.sizeOf(id);
    const body = await files.read(id, { start: 0, end: size - 1 });
    const params = { ...this.#locate(fileOfId(id)), Body: body, ContentType: 'application/x-npy' };
    const partSize = Math.max(minPartBytes, Math.ceil(size / maxParts));
    try {
      await new Upload({ client: this.#client, params, partSize, queueSize: 3 }).done();
    } catch (error) {
      this.#probe = undefined;
      throw error;
    } finally {
      body.destroy();
    }
    files.finishDraft(id);
    // The draft joins the cache: one job's output is often the next one's input.
    (await this.#cache.use(id, size, async () => {})).release();
  }

  open(id: string, bytes: number): Promise<LocalFile> {
    const { files } = this.#scratch;
    // A fault of the local disk is restated here, or it would pass for a lost array.
    const download = async (): Promise<void> => {
      const path = await files.draft(id, bytes).catch(throwStoreError);
      const body = await this.read(id, { start: 0, end: bytes - 1 });
      await writeNewFile(path, body)
        .catch(throwStoreError)
        .finally(() => body.destroy());
      files.finishDraft(id);
    };
    return this.#cache.use(id, bytes, download);
  }

  async read(id: string, { start, end }: ByteRange): Promise<Readable> {
    const command = new GetObjectCommand({ ...this.#locate(fileOfId(id)), Range: `bytes=${start}-${end}` });
    const { Body, ContentLength } = await this.#client.send(command);
    const body = Body as Readable;
    if (ContentLength === undefined || ContentLength > end - start) return body;
    body.destroy();
    throw shortFileError(id);
  }

  async *lend(id: string, range: ByteRange): AsyncIterable<Uint8Array> {
    yield* await this.read(id, range);
  }

  /** AWS answers 204 for a key that is not there, and Google's store 404. */
  async #delete(path: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand(this.#locate(path)), inTime()).catch(ignoreMissing);
  }

  async #put(path: string, Body: string): Promise<void> {
    await this.#client.send(new PutObjectCommand({ ...this.#locate(path), Body }), inTime());
  }

  async remove(ids: string[]): Promise<void> {
    await Promise.all(ids.map((id) => this.#cache.drop(id)));
    await removeEach(ids, (id) => this.#delete(fileOfId(id)), 16);
  }

  async *list(): AsyncIterable<string[]> {
    const query = { Bucket: this.#bucket, Prefix: this.#prefix, Delimiter: '/' };
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, query)) {
      yield Contents.flatMap(({ Key = '' }) => idOfFile(Key.slice(this.#prefix.length)) ?? []);
    }
  }

  /** A prefix needs no making, and a missing bucket fails every call. */
  async exists(): Promise<boolean> {
    return true;
  }

  async has(id: string): Promise<boolean> {
    const command = new HeadObjectCommand(this.#locate(fileOfId(id)));
    return (await this.#client.send(command, inTime()).catch(ignoreMissing)) !== undefined;
  }

  async readMark(): Promise<string | undefined> {
    const object = await this.#client.send(new GetObjectCommand(this.#locate(markPath)), inTime()).catch(ignoreMissing);
    return object && (await text(object.Body as Readable)).trim();
  }

  writeMark(mark: string): Promise<void> {
    return this.#put(markPath, `${mark}\n`);
  }

  removeMark(): Promise<void> {
    return this.#delete(markPath);
  }

  check(): Promise<void> {
    if (!this.#probe || performance.now() - this.#probe.startedAt > probeFreshMs) {
      const result = this.#put(this.#probePath, 'probe').then(() => this.#delete(this.#probePath));
      this.#probe = { result, startedAt: performance.now() };
    }
    return this.#probe.result;
  }

  close(): Promise<void> {
    this.#client.destroy();
    return this.#scratch.remove();
  }
}
