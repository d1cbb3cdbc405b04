/**
 * Copies on many threads, by the CPU addon: native/binding/client_memory.cpp. An installation that is only a client has
 * no addon, and the client never builds one.
 */
import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { addonPath, projectRoot } from '../setup/paths.js';

/** JavaScript gets no view of it, and a copy after `close` throws. */
export interface Mapping {
  close(): void;
}

/** Each method works from the front of its array for about a millisecond, and returns how many bytes are done. */
interface Copier {
  write(mapping: Mapping, values: Uint8Array, position: number): number;
  read(mapping: Mapping, target: Uint8Array, position: number): number;
  /** Has the system hand out a new array's pages, huge ones where it can. The values are lost. */
  touch(fresh: Uint8Array): number;
}

interface ClientMemory {
  /** Maps the whole of an open file, which must be sealed against shrinking. */
  Mapping: new (
    descriptor: number,
  ) => Mapping;
  Copier: new () => Copier;
}

interface NativeMemory {
  Mapping: ClientMemory['Mapping'];
  copier: Copier;
}

let loaded: NativeMemory | null | undefined;

/** Loads the addon and starts its threads at the first use. Null if it is not built, or does not load. */
export function nativeMemory(): NativeMemory | null {
  if (loaded !== undefined) return loaded;
  try {
    const { Mapping, Copier }: ClientMemory = createRequire(import.meta.url)(
      addonPath(projectRoot, 'cpu'),
    ).clientMemory;
    loaded = { Mapping, copier: new Copier() };
  } catch {
    loaded = null;
  }
  return loaded;
}

/** An array that was transferred to another thread has no length, and a copy of it would seem to succeed. */
export function checkWhole(bytes: Uint8Array, length: number): void {
  if (bytes.length !== length) throw new TypeError('An array was transferred or resized while a call was using it');
}

/** Takes a copier's steps through all of `bytes`, and lets the event loop run between them. */
export async function inSteps(bytes: Uint8Array, step: (rest: Uint8Array, done: number) => number): Promise<void> {
  const { length } = bytes;
  for (let done = step(bytes, 0); done < length; done += step(bytes.subarray(done), done)) {
    await setImmediate();
    checkWhole(bytes, length);
  }
}
