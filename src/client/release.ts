/** Deletes a stored array once the program has no more use for it. */
import type { StoredArray } from '../spec/resources.js';
import type { Client } from './client.js';

/** A service that is away must not keep a program from ending. The array then expires by itself. */
const patienceMs = 3000;

/** The client of each array that is yet to be deleted, by the array's id. */
const owed = new Map<string, Client>();
const collected = new FinalizationRegistry((id: string) => void release(id));
const releaseAll = (): void => void Promise.all([...owed.keys()].map(release));

export async function release(id: string): Promise<void> {
  const client = owed.get(id);
  owed.delete(id);
  if (owed.size === 0) process.off('beforeExit', releaseAll);
  await client?.deleteArray({ id }, { signal: AbortSignal.timeout(patienceMs) }).catch(() => {});
}

/** Releases `array` when that object is garbage-collected, or when the program runs to its end. */
export function releaseWhenDropped(client: Client, array: StoredArray): StoredArray {
  if (owed.size === 0) process.on('beforeExit', releaseAll);
  owed.set(array.id, client);
  collected.register(array, array.id);
  return array;
}
