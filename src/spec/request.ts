/** An engine's request: a spec whose defaults are filled in, whose shapes are checked, and whose arrays are at hand. */
import { Type } from 'typebox';
import type { ArrayLayout } from './dtype.js';

/** The values start `offset` bytes into a file, or into memory that must stay as it is until the job ends. */
type InFile = { path: string; offset: number };
type InMemory = { memory: Uint8Array; offset: number };

/** For memory that a caller is still writing: its count of the bytes written, and how far in this memory begins. */
export type Arrival = { counter: Uint8Array; start: number };

/** An id names values that never change. The engine may then keep them, or what it makes of them, on the device. */
type Described = ArrayLayout & { id?: string | undefined };

export type FileSource = Described & InFile;
export type Source = Described & (InFile | (InMemory & { arrival?: Arrival | undefined }));

/** The engine writes little-endian values in C order. A file must exist already, and the engine does not sync it. */
export type Sink = InFile | InMemory;
export type FileSink = InFile;

/** The product of an array's leading axes. */
export const Batch = Type.Integer({ minimum: 0 });
