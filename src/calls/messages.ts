/** What callers and workers say to each other. docs/call-protocol.md describes it. */
import { type ArrayLayout, dataBytes } from '../spec/dtype.js';
import type { Problem } from '../spec/errors.js';
import type { CallResult, Progress } from '../spec/resources.js';

export const protocolVersion = 1;
export const callType = 'application/x-nfft-call';
export const maxStreams = 16;
export const maxOutputMemories = 6;
export const maxHeldMemories = 4;
/** Up to this size, the round trips and threads of the other ways cost more than they save. */
export const smallBytes = 256 * 2 ** 10;

export const vias = ['inline', 'streams', 'shared'] as const;
export type Via = (typeof vias)[number];

export interface NamedArray extends ArrayLayout {
  name: string;
}

/** A frame whose arrays' values travel outside it. */
export interface Cargo {
  arrays: NamedArray[];
  via?: Via;
  streams?: number;
}

export interface SharedMemory {
  bytes: number;
  path: string;
  name: string;
}

export interface Greeting {
  protocol: number;
  worker: string;
}

export interface Welcome {
  session: string;
  inputMemory: SharedMemory;
}

export interface CallMessage extends Cargo {
  spec: unknown;
  accept?: Via;
  ticket?: string;
  /** The names of output memories that must stay as they are. */
  holding?: string[];
  /** Where in the input memory the caller counts the bytes that it has written, if it is still writing. */
  counterAt?: number;
}

export interface Answer extends Cargo {
  result: CallResult;
  outputMemory?: SharedMemory;
  /** Of all the session's output memories. */
  outputNames?: string[];
}

export type Reply = Answer | { progress: Progress } | { error: Problem };

/** Where an array's values lie in a session's memory. */
export interface Extent {
  offset: number;
  bytes: number;
}

const alignment = 64;

/** Puts arrays one after the other, each at the next multiple of 64 bytes. */
export function layOut(arrays: readonly Pick<ArrayLayout, 'descr' | 'shape'>[]): { extents: Extent[]; bytes: number } {
  let end = 0;
  const extents = arrays.map((array) => {
    const extent = { offset: Math.ceil(end / alignment) * alignment, bytes: dataBytes(array) };
    end = extent.offset + extent.bytes;
    return extent;
  });
  return { extents, bytes: end };
}

/** What one of several streams carries of an array's values. */
export function shareOf(values: Uint8Array, stream: number, streams: number): Uint8Array {
  const start = (index: number): number => Math.floor((index * values.length) / streams);
  return values.subarray(start(stream), start(stream + 1));
}
