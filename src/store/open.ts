import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { FolderStore } from './folder.js';
import type { Store } from './store.js';

export interface StoreOptions {
  dataDir: string;
  /** A folder's path, `file://…` or `s3://bucket/prefix`; a folder in `dataDir` by default. */
  storeUrl?: string | undefined;
  s3Endpoint?: string | undefined;
  minFreeBytes: number;
}

/** `cacheBytes` bounds the local copies of a bucket's arrays. */
export async function openStore(options: StoreOptions, cacheBytes = 0): Promise<Store> {
  const { dataDir, storeUrl = join(dataDir, 'arrays'), s3Endpoint: endpoint, minFreeBytes } = options;
  if (storeUrl.startsWith('s3://')) {
    // The SDK is slow to load, so only its users pay for it.
    const { S3Store } = await import('./s3.js');
    return S3Store.create({
      url: new URL(storeUrl),
      endpoint,
      scratchDir: join(dataDir, 'cache'),
      cacheBytes,
      minFreeBytes,
    });
  }
  if (storeUrl.startsWith('file://')) return FolderStore.create(fileURLToPath(storeUrl), minFreeBytes);
  if (storeUrl.includes('://'))
    throw new Error("NFFT_STORE_URL: expected a folder's path, file://… or s3://bucket/prefix");
  return FolderStore.create(resolve(storeUrl), minFreeBytes);
}
