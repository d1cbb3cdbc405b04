import { closeSync, createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  paginateListObjectsV2,
  S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import pMap from 'p-map';
import { chunkBytes } from '../runtime/lend.js';
import { FileCache } from './file-cache.js';
import { FolderStore, fileOfId, idOfFile } from './folder.js';
import { lockFile } from './lock.js';
import { type ByteRange, type LocalFile, type Store, throwStoreError } from './store.js';

export interface S3Options {
  url: URL;
  /** Of a server other than AWS. */
  endpoint: string | undefined;
  /** Holds drafts and cached copies. */
  scratchDir: string;
  cacheBytes: number;
  minFreeBytes: number;
}

const minPartBytes = 8 * 2 ** 20;
const maxParts = 10_000;

/** The first numbered folder that no live process holds, emptied of what its last holder left. */
async function claimScratch(parent: string): Promise<{ folder: string; lock: number }> {
  await mkdir(parent, { recursive: true });
  for (let slot = 0; ; slot++) {
    const lock = await lockFile(join(parent, `${slot}.lock`));
    if (lock === undefined) continue;
    const folder = join(parent, String(slot));
    await rm(folder, { recursive: true, force: true });
    return { folder, lock };
  }
}

/** Arrays as objects in a bucket. Credentials and region come from the AWS SDK's usual sources. */
export class S3Store implements Store {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #local: FolderStore;
  readonly #cache: FileCache;
  readonly #scratch: { folder: string; lock: number };

  private constructor(options: S3Options, local: FolderStore, scratch: { folder: string; lock: number }) {
    const { url, endpoint, cacheBytes } = options;
    this.#client = new S3Client({
      ...(endpoint && { endpoint, forcePathStyle: true, region: process.env.AWS_REGION ?? 'us-east-1' }),
      requestHandler: { connectionTimeout: 5000, socketTimeout: 60_000 },
    });
    this.#bucket = url.hostname;
    this.#prefix = decodeURIComponent(url.pathname).replace(/\/*$/, '/').slice(1);
    this.#local = local;
    this.#cache = new FileCache(local, cacheBytes);
    this.#scratch = scratch;
  }

  static async create(options: S3Options): Promise<S3Store> {
    const scratch = await claimScratch(options.scratchDir);
    return new S3Store(options, await FolderStore.create(scratch.folder, options.minFreeBytes), scratch);
  }

  #locate(id: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + fileOfId(id) };
  }

  draft(id: string, bytes: number): Promise<string> {
    return this.#local.draft(id, bytes);
  }

  async commit(id: string): Promise<void> {
    const path = this.#local.pathOf(id);
    const upload = async (size: number): Promise<void> => {
      const body = createReadStream(path, { highWaterMark: Math.min(size, chunkBytes) });
      const params = { ...this.#locate(id), Body: body, ContentType: 'application/x-npy' };
      const partSize = Math.max(minPartBytes, Math.ceil(size / maxParts));
      await new Upload({ client: this.#client, params, partSize, queueSize: 3 }).done().finally(() => body.destroy());
    };
    const { size } = await stat(path).catch(throwStoreError);
    await upload(size).catch(throwStoreError);
    // The draft joins the cache: one job's output is often the next one's input.
    (await this.#cache.use(id, size, async () => {})).release();
  }

  open(id: string, bytes: number): Promise<LocalFile> {
    const download = async (): Promise<void> => {
      const path = await this.#local.draft(id, bytes);
      await pipeline(
        await this.read(id, { start: 0, end: bytes - 1 }),
        createWriteStream(path, { highWaterMark: chunkBytes }),
      );
    };
    return this.#cache.use(id, bytes, download).catch(throwStoreError);
  }

  async read(id: string, { start, end }: ByteRange): Promise<Readable> {
    const command = new GetObjectCommand({ ...this.#locate(id), Range: `bytes=${start}-${end}` });
    const { Body } = await this.#client.send(command).catch(throwStoreError);
    return Body as Readable;
  }

  async *lend(id: string, range: ByteRange): AsyncIterable<Uint8Array> {
    yield* await this.read(id, range);
  }

  async remove(ids: string[]): Promise<void> {
    await Promise.all(ids.map((id) => this.#cache.drop(id)));
    await pMap(ids, (id) => this.#client.send(new DeleteObjectCommand(this.#locate(id))), { concurrency: 16 }).catch(
      throwStoreError,
    );
  }

  async *listOlderThan(timeMs: number): AsyncIterable<string[]> {
    const query = { Bucket: this.#bucket, Prefix: this.#prefix, Delimiter: '/' };
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, query)) {
      const old = Contents.filter(({ LastModified }) => LastModified && LastModified.getTime() < timeMs);
      yield old.flatMap(({ Key = '' }) => idOfFile(Key.slice(this.#prefix.length)) ?? []);
    }
  }

  async check(): Promise<void> {
    const command = new ListObjectsV2Command({ Bucket: this.#bucket, Prefix: this.#prefix, MaxKeys: 1 });
    await this.#client.send(command, { abortSignal: AbortSignal.timeout(5000) }).catch(throwStoreError);
  }

  async close(): Promise<void> {
    this.#client.destroy();
    await rm(this.#scratch.folder, { recursive: true, force: true });
    closeSync(this.#scratch.lock);
  }
}
