import { open } from 'node:fs/promises';

const syncAheadBytes = 16 * 2 ** 20;

/** Makes a file's contents, or a folder's names, durable. */
export async function syncPath(path: string): Promise<void> {
  const file = await open(path);
  try {
    await file.sync();
  } finally {
    await file.close();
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
