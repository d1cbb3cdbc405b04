import { closeSync, fsync, openSync } from 'node:fs';
import { promisify } from 'node:util';

const syncFile = promisify(fsync);
const syncAheadBytes = 16 * 2 ** 20;

/** Makes a file's contents, or a folder's names, durable. */
export async function syncPath(path: string): Promise<void> {
  // Only the sync is worth a trip through the thread pool.
  const file = openSync(path, 'r');
  try {
    await syncFile(file);
  } finally {
    closeSync(file);
  }
}

/** Passes on the chunks that are being written to `path`, and syncs behind them, which leaves little for the last sync. */
export async function* syncingAhead(path: string, chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let unsyncedBytes = 0;
  let idle = true;
  let syncing = Promise.resolve();
  for await (const chunk of chunks) {
    yield chunk;
    unsyncedBytes += chunk.length;
    if (!idle || unsyncedBytes < syncAheadBytes) continue;
    [idle, unsyncedBytes] = [false, 0];
    // Linux reports a failed write only once, so a failure here must be kept for the end.
    syncing = syncPath(path);
    syncing.then(
      () => (idle = true),
      () => {},
    );
  }
  await syncing;
}
