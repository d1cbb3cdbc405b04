/** Small arrays in memory, for JSON. Large ones stay in files, and only native code reads their values. */
import { type ArrayLayout, type DtypeName, dtypeOf, elementCount } from '../spec/dtype.js';
import { checkNpyLength, encodeNpyHeader, parseNpyHeader } from './npy.js';

/** Flat, in C order. */
export interface ArrayValues<List = ArrayLike<number>> {
  shape: number[];
  real: List;
  imag?: List;
}

type ComponentReader = (view: DataView, at: number, littleEndian: boolean) => number;

const readHalf: ComponentReader = (view, at, littleEndian) => {
  const bits = view.getUint16(at, littleEndian);
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return exponent ? sign * (1024 + fraction) * 2 ** (exponent - 25) : sign * fraction * 2 ** -24;
};

/** x86's 80-bit long double, padded to 16 bytes. */
const readExtended: ComponentReader = (view, at, littleEndian) => {
  const significand = Number(view.getBigUint64(at + (littleEndian ? 0 : 8), littleEndian)) * 2 ** -63;
  const top = view.getUint16(at + (littleEndian ? 8 : 6), littleEndian);
  const exponent = top & 0x7fff;
  if (exponent === 0x7fff && significand !== 1) return Number.NaN;
  return (top & 0x8000 ? -1 : 1) * significand * 2 ** (exponent - 16_383);
};

const readSingle: ComponentReader = (view, at, littleEndian) => view.getFloat32(at, littleEndian);
const readDouble: ComponentReader = (view, at, littleEndian) => view.getFloat64(at, littleEndian);

const readers: Record<DtypeName, ComponentReader> = {
  bool: (view, at) => Math.sign(view.getUint8(at)),
  int8: (view, at) => view.getInt8(at),
  int16: (view, at, littleEndian) => view.getInt16(at, littleEndian),
  int32: (view, at, littleEndian) => view.getInt32(at, littleEndian),
  int64: (view, at, littleEndian) => Number(view.getBigInt64(at, littleEndian)),
  uint8: (view, at) => view.getUint8(at),
  uint16: (view, at, littleEndian) => view.getUint16(at, littleEndian),
  uint32: (view, at, littleEndian) => view.getUint32(at, littleEndian),
  uint64: (view, at, littleEndian) => Number(view.getBigUint64(at, littleEndian)),
  float16: readHalf,
  float32: readSingle,
  float64: readDouble,
  float128: readExtended,
  complex64: readSingle,
  complex128: readDouble,
  complex256: readExtended,
};

/** Where the element at a C-order index lies in a Fortran-order array. */
function fortranPosition(index: number, shape: number[]): number {
  let position = 0;
  let rest = index;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    position = position * shape[axis] + (rest % shape[axis]);
    rest = Math.floor(rest / shape[axis]);
  }
  return position;
}

/** The values of a whole .npy file, of any number type, byte order and memory order. */
export function decodeNpy(file: Buffer): ArrayValues<Float64Array> & { dtype: DtypeName } {
  const header = parseNpyHeader(file);
  checkNpyLength(header, file.length);
  const { shape, fortranOrder, offset } = header;
  const { name, itemBytes, complex, littleEndian } = dtypeOf(header.descr);
  const view = new DataView(file.buffer, file.byteOffset + offset, file.length - offset);
  const read = readers[name];
  const component = (shift: number): Float64Array => {
    const values = new Float64Array(elementCount(shape));
    for (let index = 0; index < values.length; index++) {
      const position = fortranOrder ? fortranPosition(index, shape) : index;
      values[index] = read(view, position * itemBytes + shift, littleEndian);
    }
    return values;
  };
  return { shape, dtype: name, real: component(0), ...(complex && { imag: component(itemBytes / 2) }) };
}

/** The layout that `encodeNpy` gives these values. */
export function layoutOf({ shape, imag }: ArrayValues, precision: 'single' | 'double' = 'double'): ArrayLayout {
  const descrs = precision === 'single' ? ['<f4', '<c8'] : ['<f8', '<c16'];
  return { descr: descrs[imag ? 1 : 0], shape, fortranOrder: false };
}

/** A whole .npy file of floats, complex when there is an imaginary part. */
export function encodeNpy(values: ArrayValues, precision: 'single' | 'double' = 'double'): Buffer {
  const { real, imag } = values;
  const stride = imag ? 2 : 1;
  const data = new (precision === 'single' ? Float32Array : Float64Array)(real.length * stride);
  for (let index = 0; index < real.length; index++) {
    data[index * stride] = real[index];
    if (imag) data[index * stride + 1] = imag[index];
  }
  return Buffer.concat([encodeNpyHeader(layoutOf(values, precision)), new Uint8Array(data.buffer)]);
}
