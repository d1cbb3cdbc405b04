/** `out`: the caller's own array, into which a result's first output goes. */
import { types } from 'node:util';
import { type ArrayLayout, dtypeOf, elementCount, formatShape } from '../spec/dtype.js';
import { floatsOf, type NdArray } from './arrays.js';

export type Out = NdArray | NdArray['data'];

/** What can be checked before the result's type and shape are known. */
export function dataOfOut(out: Out): NdArray['data'] {
  const data = ArrayBuffer.isView(out) ? out : out?.data;
  if (types.isFloat32Array(data) || types.isFloat64Array(data)) return data;
  throw new TypeError('out: expected a Float32Array, a Float64Array or an earlier result');
}

/** The numbers of `out`, if it fits this output. */
export function outFor(out: Out, { descr, shape }: Pick<ArrayLayout, 'descr' | 'shape'>): NdArray['data'] {
  const data = dataOfOut(out);
  const { name, complex } = dtypeOf(descr);
  const expected = `${floatsOf(descr)?.name} of ${elementCount(shape) * (complex ? 2 : 1)}`;
  const given = `${data[Symbol.toStringTag]} of ${data.length}`;
  if (given !== expected)
    throw new TypeError(
      `out: expected a ${expected} numbers for ${name} of shape ${formatShape(shape)}, got a ${given}`,
    );
  if (!ArrayBuffer.isView(out) && formatShape(out.shape) !== formatShape(shape))
    throw new TypeError(`out: expected the shape ${formatShape(shape)}, got ${formatShape(out.shape)}`);
  return data;
}

export function overlap(one: Uint8Array, other: Uint8Array): boolean {
  // Two objects may stand for the same shared memory.
  const mayBeSame =
    one.buffer === other.buffer || [one, other].every(({ buffer }) => types.isSharedArrayBuffer(buffer));
  return (
    mayBeSame && one.byteOffset < other.byteOffset + other.length && other.byteOffset < one.byteOffset + one.length
  );
}
