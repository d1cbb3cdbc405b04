import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { FolderStore } from './folder.js';
import { MarkedStore } from './marked.js';
import { MarkError, matchMarks, type StoreRecords } from './marks.js';
import type { ShareDrafts } from './room.js';
import { explainFailure, type RawStore, type Store } from './store.js';

export interface StoreOptions {
  dataDir: string;
  /** A folder's path, `file://…` or `s3://bucket/prefix`; a folder in `dataDir` by default. */
  storeUrl?: string | undefined;
  s3Endpoint?: string | undefined;
  minFreeBytes: number;
  /** How long the drafts of a process that has died still hold their room. */
  leaseSeconds: number;
}

/** The folder or bucket that the settings name, with no look at its mark. */
export async function openRawStore(options: StoreOptions, records: StoreRecords, cacheBytes = 0): Promise<RawStore> {
  const { dataDir, storeUrl = join(dataDir, 'arrays'), s3Endpoint: endpoint, minFreeBytes, leaseSeconds } = options;
  const sharingOn =
    (disk: string): ShareDrafts =>
    (ids, bytes) =>
      records.shareDrafts({ disk, ids, bytes, leaseMs: leaseSeconds * 1000 });
  if (storeUrl.startsWith('s3://')) {
    // The SDK is slow to load, so only its users pay for it.
    const { S3Store } = await import('./s3.js');
    const scratch = { parent: join(dataDir, 'cache'), minFreeBytes, sharingOn };
    return S3Store.create({ url: new URL(storeUrl), endpoint, cacheBytes, scratch });
  }
  const isFileUrl = storeUrl.startsWith('file://');
  if (!isFileUrl && storeUrl.includes('://'))
    throw new Error("NFFT_STORE_URL: expected a folder's path, file://… or s3://bucket/prefix");
  return new FolderStore(isFileUrl ? fileURLToPath(storeUrl) : resolve(storeUrl), minFreeBytes, sharingOn('store'));
}

/** Refuses a store that is not this Redis's own. `cacheBytes` bounds the local copies of a bucket's arrays. */
export async function openStore(options: StoreOptions, records: StoreRecords, cacheBytes = 0): Promise<Store> {
  const raw = await openRawStore(options, records, cacheBytes);
  try {
    const mark = await matchMarks(raw, records);
    await raw.check();
    return new MarkedStore(raw, records, mark);
  } catch (error) {
    await raw.close();
    throw error instanceof MarkError
      ? error
      : new Error(`Cannot use the store ${raw.location}: ${explainFailure(error)}`);
  }
}
