/** Arrays in memory and in files, as the parts of a request, with no copy of their values. */
import { readFile, stat } from 'node:fs/promises';
import { checkNpyLength, encodeNpyHeader, parseNpyHeader } from '../arrays/npy.js';
import { type ArrayValues, decodeNpy, encodeNpy } from '../arrays/values.js';
import { chunkBytes, type LentPieces, lendFile } from '../runtime/lend.js';
import { type DtypeName, dtypeOf, elementCount, formatShape } from '../spec/dtype.js';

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

/** A .npy file, a .npz file or a text table. */
export interface FileInput {
  path: string;
}

export type LocalInput = NdArray<NumberArray> | ArrayValues | NumberArray | number[] | FileInput;
export type ArrayInput = LocalInput | { id: string };

/** Bytes that can be read again, for a retry. */
export interface Part {
  size: number;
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

export async function partOf(name: string, input: LocalInput): Promise<Part> {
  if (Array.isArray(input)) return partOf(name, { shape: [input.length], real: input });
  if (ArrayBuffer.isView(input)) return partOf(name, { shape: [input.length], data: input });
  if ('path' in input) return filePart(input.path);
  if ('real' in input) {
    for (const list of [input.real, input.imag ?? input.real]) {
      checkLength(name, input.shape, list.length);
      if (Array.isArray(list) && !list.every((value) => typeof value === 'number')) {
        throw new TypeError(`${name}: expected a flat list of numbers; give several axes as { shape, real }`);
      }
    }
    return bytesPart(encodeNpy(input));
  }
  const { shape, data, complex } = input;
  const code = codes[data[Symbol.toStringTag]];
  if (!code || (complex && !code.startsWith('f')))
    throw new TypeError(`${name}: expected a typed array, of floats if complex`);
  checkLength(name, shape, data.length, complex ? 2 : 1);
  const descr = complex ? `<c${2 * data.BYTES_PER_ELEMENT}` : `<${code}`;
  return bytesPart(
    encodeNpyHeader({ descr, shape, fortranOrder: false }),
    new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  );
}

const viewable: Partial<Record<DtypeName, Float32ArrayConstructor | Float64ArrayConstructor>> = {
  float32: Float32Array,
  complex64: Float32Array,
  float64: Float64Array,
  complex128: Float64Array,
};

/** A job's output is viewed in place. Other types and orders, which only uploads have, become doubles. */
export function arrayOfFile(file: Buffer<ArrayBuffer>): NdArray {
  const header = parseNpyHeader(file);
  checkNpyLength(header, file.length);
  const { name, complex, littleEndian } = dtypeOf(header.descr);
  const Floats = viewable[name];
  const offset = file.byteOffset + header.offset;
  if (!Floats || !littleEndian || header.fortranOrder || offset % 8 !== 0) {
    const converted = encodeNpy(decodeNpy(file));
    return arrayOfFile(Buffer.from(new Uint8Array(converted).buffer));
  }
  const data = new Floats(file.buffer, offset, elementCount(header.shape) * (complex ? 2 : 1));
  return { shape: header.shape, data, complex };
}
