/**
 * A store belongs to one Redis, and both hold the same random mark to say so. Marking has three steps: Redis notes a
 * proposal, the store gets it, and Redis confirms it. So a start that follows a crash finds either no mark in the store,
 * or one that Redis proposed, and takes up from there.
 */
import { randomUUID } from 'node:crypto';
import type { RawStore } from './store.js';

export interface RedisMarks {
  /** The mark of this Redis's store. */
  confirmed?: string;
  /** Marks that are on their way to a store. */
  proposed: string[];
}

/** What a store keeps in Redis, or asks of it. */
export interface StoreRecords {
  readMarks(): Promise<RedisMarks>;
  /** Notes a mark under a name that has none yet. Returns the name's mark, or nothing if one is confirmed already. */
  propose(name: string, mark: string): Promise<string | undefined>;
  /** Confirms a mark unless another is, and returns the one that is. */
  confirm(mark: string): Promise<string>;
  /** Drops every mark. */
  forgetMarks(): Promise<void>;
  /** Whether this Redis has ever accepted a job. */
  wasUsed(): Promise<boolean>;
  /** The ids of all recorded arrays, in pages. */
  listArrays(): AsyncIterable<string[]>;
  /** How many of these files are recorded arrays, or wait to be removed. */
  countKnown(ids: string[]): Promise<number>;
  /** As `ShareDrafts`, for the processes that write to `disk`. */
  shareDrafts(claim: { disk: string; ids: string[]; bytes: number; leaseMs: number }): Promise<number>;
}

/** The store and the Redis are not each other's. */
export class MarkError extends Error {}

const sampleSize = 40;
const adopt = 'run `nfft adopt-store` with the same settings';

function otherRedisError({ location }: RawStore, finding: string): MarkError {
  return new MarkError(
    `The store ${location} ${finding}, so it belongs to another Redis, or this one has lost its data. ` +
      'Check NFFT_REDIS_URL, or for `nfft serve` put back the folder `redis` in NFFT_DATA_DIR. ' +
      `A second service needs its own NFFT_STORE_URL. To give the store to this Redis, and lose its arrays, ${adopt}.`,
  );
}

function otherStoreError({ location }: RawStore, finding: string): MarkError {
  return new MarkError(
    `The store ${location} ${finding}, so it is not the one that this Redis has been using. ` +
      'Check that it is mounted, and that every API and worker has the same NFFT_STORE_URL. ' +
      `To go on with this store, and without the arrays that it lacks, ${adopt}.`,
  );
}

async function firstIds(pages: AsyncIterable<string[]>): Promise<string[]> {
  const ids: string[] = [];
  for await (const page of pages) if (ids.push(...page) >= sampleSize) break;
  return ids;
}

async function countPresent(store: RawStore, ids: string[]): Promise<number> {
  return (await Promise.all(ids.map((id) => store.has(id)))).filter(Boolean).length;
}

/** Where neither side has a mark, they go together if both are new, or if they hold the same arrays. */
async function findMismatch(store: RawStore, records: StoreRecords): Promise<MarkError | undefined> {
  const recorded = (await firstIds(records.listArrays())).slice(0, sampleSize);
  if (!(await store.exists())) {
    return recorded.length > 0 || (await records.wasUsed()) ? otherStoreError(store, 'does not exist') : undefined;
  }
  if (recorded.length > 0) {
    const lacking = recorded.length - (await countPresent(store, recorded));
    const finding = `lacks ${lacking} of ${recorded.length} arrays that Redis records`;
    return 2 * lacking > recorded.length ? otherStoreError(store, finding) : undefined;
  }
  const files = await firstIds(store.list());
  const areForeign = files.length > 0 && (await records.countKnown(files)) === 0;
  return areForeign ? otherRedisError(store, 'holds arrays that this Redis does not know') : undefined;
}

async function markBoth(store: RawStore, records: StoreRecords): Promise<void> {
  const mark = await records.propose(store.markerName, randomUUID());
  if (mark === undefined) return;
  await store.writeMark(mark);
  // Another process was first, with another store.
  if ((await store.readMark()) === mark && (await records.confirm(mark)) !== mark) await store.removeMark();
}

/** Returns the mark that the store and Redis share, and gives them one if they may have it. Else throws `MarkError`. */
export async function matchMarks(store: RawStore, records: StoreRecords): Promise<string> {
  for (let hasMarked = false; ; ) {
    const before = await records.readMarks();
    const mark = await store.readMark();
    const mismatch = mark === undefined && !before.confirmed ? await findMismatch(store, records) : undefined;
    const { confirmed, proposed } = await records.readMarks();
    // Another process has marked them meanwhile, so what was seen of the store is out of date.
    if (confirmed !== before.confirmed) continue;

    if (mark !== undefined) {
      if (mark === (confirmed ?? (proposed.includes(mark) && (await records.confirm(mark))))) return mark;
      throw otherRedisError(store, confirmed ? "has another service's mark" : 'has a mark, and this Redis has none');
    }
    if (confirmed) throw otherStoreError(store, (await store.exists()) ? 'has no mark' : 'does not exist');
    if (mismatch) throw mismatch;
    if (hasMarked) throw new Error('the mark that was written to it cannot be read back');
    await markBoth(store, records);
    hasMarked = true;
  }
}

/** What would be lost if this Redis took this store. */
export async function compareContents(
  store: RawStore,
  records: StoreRecords,
): Promise<{ unknownFiles: number; lostArrays: number }> {
  const files = new Set<string>();
  let [unknownFiles, lostArrays] = [0, 0];
  for await (const page of (await store.exists()) ? store.list() : []) {
    for (const id of page) files.add(id);
    unknownFiles += page.length - (await records.countKnown(page));
  }
  for await (const page of records.listArrays()) lostArrays += page.filter((id) => !files.has(id)).length;
  return { unknownFiles, lostArrays };
}

/** Gives both a new mark, so that neither goes with its earlier partner any more. */
export async function replaceMarks(store: RawStore, records: StoreRecords): Promise<void> {
  await store.removeMark();
  await records.forgetMarks();
  await markBoth(store, records);
}
