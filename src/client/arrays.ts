/** Arrays in memory and in files, as the parts of a request, with no copy of their values. */
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { checkNpyLength, encodeNpyHeader, parseNpyHeader } from '../arrays/npy.js';
import { type ArrayValues, decodeNpy } from '../arrays/values.js';
import { chunkBytes, type LentPieces, lendFile } from '../runtime/lend.js';
import { type ArrayLayout, type DtypeName, dtypeOf, elementCount, formatShape } from '../spec/dtype.js';

const codes = {
  Float64Array: 'f8',
  Float32Array: 'f4',
  BigInt64Array: 'i8',
  BigUint64Array: 'u8',
  Int32Array: 'i4',
  Uint32Array: 'u4',
  Int16Array: 'i2',
  Uint16Array: 'u2',
  Int8Array: 'i1',
  Uint8Array: 'u1',
} as const;

type NumberArray = (typeof globalThis)[keyof typeof codes]['prototype'];

/** Flat, with the last axis fastest. Complex data alternates real and imaginary parts, as NumPy's does. */
export interface NdArray<Data extends NumberArray = Float32Array | Float64Array> {
  shape: number[];
  data: Data;
  complex?: boolean;
}

/** A .npy file, a .npz file or a table. */
export interface FileInput {
  path: string;
}

export type LocalInput = NdArray<NumberArray> | ArrayValues | NumberArray | number[] | FileInput;
export type ArrayInput = LocalInput | { id: string };

/** Bytes that can be read again, for a retry. */
export interface Part {
  size: number;
  /** Of the file that it is, for a job to show. */
  name?: string;
  read(): LentPieces;
}

export function bytesPart(...buffers: Uint8Array[]): Part {
  return {
    size: buffers.reduce((sum, { length }) => sum + length, 0),
    *read() {
      for (const buffer of buffers) {
        for (let at = 0; at < buffer.length; at += chunkBytes) yield buffer.subarray(at, at + chunkBytes);
      }
    },
  };
}

async function filePart(path: string): Promise<Part> {
  const file = await stat(path);
  if (file.isDirectory()) throw new TypeError(`${path} is a folder`);
  // A pipe can be read only once.
  if (!file.isFile() || file.size === 0) return bytesPart(await readFile(path));
  return { size: file.size, read: () => lendFile(path, 0, file.size) };
}

function checkLength(name: string, shape: number[], length: number, perElement = 1): void {
  const expected = elementCount(shape) * perElement;
  if (length !== expected) {
    throw new TypeError(`${name}: expected ${expected} numbers for the shape ${formatShape(shape)}, got ${length}`);
  }
}

export const isStored = (input: ArrayInput): input is { id: string } => 'id' in input;

export function inputsOf(request: { inputs?: Record<string, ArrayInput> }): [string, ArrayInput][] {
  return Object.entries(request.inputs ?? {}).filter(([, input]) => input !== undefined);
}

export function bytesOf(data: NumberArray): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

function doublesOf(name: string, { shape, real, imag }: ArrayValues): NdArray {
  for (const list of imag ? [real, imag] : [real]) {
    checkLength(name, shape, list.length);
    if (Array.isArray(list) && !list.every((value) => typeof value === 'number')) {
      throw new TypeError(`${name}: expected a flat list of numbers; give several axes as { shape, real }`);
    }
  }
  if (!imag) return { shape, data: real instanceof Float64Array ? real : new Float64Array(real) };
  const data = new Float64Array(2 * real.length);
  for (let index = 0; index < real.length; index++) {
    data[2 * index] = real[index];
    data[2 * index + 1] = imag[index];
  }
  return { shape, data, complex: true };
}

/** A typed array's bytes are the caller's own, and no copy. */
export function valuesOf(
  name: string,
  input: Exclude<LocalInput, FileInput>,
): { layout: ArrayLayout; bytes: Uint8Array } {
  if (Array.isArray(input)) return valuesOf(name, { shape: [input.length], real: input });
  if (ArrayBuffer.isView(input)) return valuesOf(name, { shape: [input.length], data: input });
  const { shape, data, complex } = 'real' in input ? doublesOf(name, input) : input;
  const code = codes[data[Symbol.toStringTag]];
  if (!code || (complex && !code.startsWith('f')))
    throw new TypeError(`${name}: expected a typed array, of floats if complex`);
  checkLength(name, shape, data.length, complex ? 2 : 1);
  const descr = complex ? `<c${2 * data.BYTES_PER_ELEMENT}` : `<${code}`;
  return { layout: { descr, shape, fortranOrder: false }, bytes: bytesOf(data) };
}

export async function partOf(name: string, input: LocalInput): Promise<Part> {
  if ('path' in input) return { ...(await filePart(input.path)), name: basename(input.path) };
  const { layout, bytes } = valuesOf(name, input);
  return bytesPart(encodeNpyHeader(layout), bytes);
}

const viewable: Partial<Record<DtypeName, Float32ArrayConstructor | Float64ArrayConstructor>> = {
  float32: Float32Array,
  complex64: Float32Array,
  float64: Float64Array,
  complex128: Float64Array,
};

/** The typed array that can view values of this type, if there is one. */
export function floatsOf(descr: string): Float32ArrayConstructor | Float64ArrayConstructor | undefined {
  const { name, littleEndian } = dtypeOf(descr);
  return littleEndian ? viewable[name] : undefined;
}

/** An output is viewed in place. Other types and orders, which only uploads have, become doubles. */
export function arrayOfBytes(layout: ArrayLayout, bytes: Uint8Array): NdArray {
  const { descr, shape, fortranOrder } = layout;
  const Floats = floatsOf(descr);
  if (!Floats || fortranOrder || bytes.byteOffset % Floats.BYTES_PER_ELEMENT !== 0) {
    return { complex: false, ...doublesOf('array', decodeNpy(Buffer.concat([encodeNpyHeader(layout), bytes]))) };
  }
  const data = new Floats(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / Floats.BYTES_PER_ELEMENT);
  return { shape, data, complex: dtypeOf(descr).complex };
}

export function arrayOfFile(file: Buffer): NdArray {
  const header = parseNpyHeader(file);
  checkNpyLength(header, file.length);
  return arrayOfBytes(header, file.subarray(header.offset));
}
