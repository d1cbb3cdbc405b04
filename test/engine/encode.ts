/** Writes values in any of NumPy's number types. The service itself writes only floats. */

import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { dtypeOf } from '../../src/spec/dtype.js';
import type { Values } from './problems.js';

/** The sign, the exponent and the significand in [1, 2) of a number that is not zero. */
function partsOf(value: number) {
  const exponent = Math.floor(Math.log2(Math.abs(value)));
  return { sign: value < 0 ? 0x8000 : 0, exponent, significand: Math.abs(value) / 2 ** exponent };
}

/** For values that float16 holds as normal numbers. */
function writeHalf(bytes: Buffer, value: number, at: number) {
  const { sign, exponent, significand } = partsOf(value);
  if (value !== 0) bytes.writeUInt16LE(sign | ((exponent + 15) << 10) | ((significand - 1) * 1024), at);
}

function writeExtended(bytes: Buffer, value: number, at: number) {
  if (value === 0) return;
  const { sign, exponent, significand } = partsOf(value);
  bytes.writeBigUInt64LE(BigInt(significand * 2 ** 63), at);
  bytes.writeUInt16LE(sign | (exponent + 16_383), at + 8);
}

function littleEndianBytes(components: Float64Array, kind: string, size: number): Buffer {
  const isFloat = kind === 'f' || kind === 'c';
  if (isFloat && size === 8) return Buffer.from(components.buffer);
  if (isFloat && size === 4) return Buffer.from(new Float32Array(components).buffer);
  const bytes = Buffer.alloc(components.length * size);
  components.forEach((value, index) => {
    const at = index * size;
    if (isFloat) (size === 2 ? writeHalf : writeExtended)(bytes, value, at);
    else if (size === 8) bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), at);
    else if (kind === 'i') bytes.writeIntLE(value, at, size);
    else bytes.writeUIntLE(value, at, size);
  });
  return bytes;
}

/** The C-order index of each element of a Fortran-order array, in the order that they are stored. */
function fortranIndices(shape: number[]): number[] {
  let indices = [0];
  for (const length of shape) {
    const earlier = indices;
    indices = Array.from({ length }, (_, step) => earlier.map((index) => index * length + step)).flat();
  }
  return indices;
}

export function encode({ shape, real, imag, descr = imag ? '<c16' : '<f8', fortranOrder = false }: Values) {
  const { itemBytes, complex, littleEndian } = dtypeOf(descr);
  const stride = complex ? 2 : 1;
  const order = fortranOrder ? fortranIndices(shape) : undefined;
  const components = new Float64Array(real.length * stride);
  for (let at = 0; at < real.length; at++) {
    const index = order ? order[at] : at;
    components[at * stride] = real[index];
    if (complex) components[at * stride + 1] = imag?.[index] ?? 0;
  }
  const size = itemBytes / stride;
  const bytes = littleEndianBytes(components, descr[1], size);
  if (!littleEndian) for (let at = 0; at < bytes.length; at += size) bytes.subarray(at, at + size).reverse();

  const header = encodeNpyHeader({ descr, shape, fortranOrder });
  return { file: Buffer.concat([header, bytes]), layout: { descr, shape, fortranOrder, offset: header.length } };
}
