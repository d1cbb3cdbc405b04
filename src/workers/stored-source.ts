/** A stored array as the engine reads it, for jobs and calls alike. */
import { dataBytes } from '../spec/dtype.js';
import type { FileSource } from '../spec/request.js';
import type { ArrayRecord } from '../store/ingest.js';
import type { Store } from '../store/store.js';

export interface StoredSource {
  source: FileSource;
  /** The file stays until then. */
  release(): void;
}

export async function openSource(store: Store, record: ArrayRecord): Promise<StoredSource> {
  const { id, descr, shape, fortranOrder, offset } = record;
  const file = await store.open(id, offset + dataBytes(record));
  return { source: { id, path: file.path, offset, descr, shape, fortranOrder }, release: () => file.release() };
}
