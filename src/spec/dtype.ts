/** NumPy's number types. A `descr` is NumPy's type string: byte order, kind and size, such as `<c16`. */

const names = {
  b1: 'bool',
  i1: 'int8',
  i2: 'int16',
  i4: 'int32',
  i8: 'int64',
  u1: 'uint8',
  u2: 'uint16',
  u4: 'uint32',
  u8: 'uint64',
  f2: 'float16',
  f4: 'float32',
  f8: 'float64',
  f16: 'float128',
  c8: 'complex64',
  c16: 'complex128',
  c32: 'complex256',
} as const;

export type DtypeName = (typeof names)[keyof typeof names];
export const dtypeNames: DtypeName[] = Object.values(names);

export interface Dtype {
  name: DtypeName;
  /** Bytes of one element; a complex one holds two components. */
  itemBytes: number;
  complex: boolean;
  littleEndian: boolean;
}

const dtypes = new Map<string, Dtype>();
for (const [code, name] of Object.entries(names)) {
  const itemBytes = Number(code.slice(1));
  for (const order of itemBytes === 1 ? '<>|' : '<>') {
    dtypes.set(order + code, { name, itemBytes, complex: code.startsWith('c'), littleEndian: order !== '>' });
  }
}

export function isNumberDescr(descr: string): boolean {
  return dtypes.has(descr);
}

export function dtypeOf(descr: string): Dtype {
  const dtype = dtypes.get(descr);
  if (!dtype) throw new TypeError(`${descr} is not a NumPy number type`);
  return dtype;
}

/** The most axes that an array may have. */
export const maxRank = 32;

/** What is known of an array without reading its values. */
export interface ArrayLayout {
  descr: string;
  shape: number[];
  fortranOrder: boolean;
}

/** The product of the axes. An empty axis wins even when the others overflow. */
export function elementCount(shape: readonly number[]): number {
  return shape.includes(0) ? 0 : shape.reduce((product, length) => product * length, 1);
}

export function dataBytes({ descr, shape }: Pick<ArrayLayout, 'descr' | 'shape'>): number {
  return elementCount(shape) * dtypeOf(descr).itemBytes;
}

/** A shape as NumPy prints it. */
export function formatShape(shape: readonly number[]): string {
  return shape.length === 1 ? `(${shape[0]},)` : `(${shape.join(', ')})`;
}
