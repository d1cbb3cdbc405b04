/** The values of arrays of any size, fetched a block at a time as they are needed. */
import { LRUCache } from 'lru-cache';
import { encodeNpyHeader, type NpyHeader, parseNpyHeader } from '../../arrays/npy.js';
import { type ArrayValues, decodeNpy } from '../../arrays/values.js';
import { dtypeOf, elementCount } from '../../spec/dtype.js';
import { request } from '../service/api.js';

export const blockLength = 2 ** 18;
/** Enough for a complex volume of 256³. */
const cacheBytes = 300 * 2 ** 20;
/** The longest .npy header that the service accepts fits in this. */
export const headerBytes = 2 ** 17;

export type Block = Pick<ArrayValues<ArrayLike<number>>, 'real' | 'imag'>;

/** A flat list of numbers. */
export interface Values {
  /** Tells it from every other list. */
  id: string;
  /** The `blockLength` values from `index * blockLength`, or as many as are left. */
  load(index: number): Promise<Block>;
}

const blocks = new LRUCache<string, Block, () => Promise<Block>>({
  maxSize: cacheBytes,
  sizeCalculation: ({ real, imag }) => 1 + real.length * (imag ? 16 : 8),
  fetchMethod: (_key, _stale, { context }) => context(),
  ignoreFetchAbort: true,
});
const headers = new LRUCache<string, NpyHeader>({
  max: 1000,
  fetchMethod: async (id) => parseNpyHeader(await readBytes(id, 0, headerBytes)),
});

async function readBytes(id: string, start: number, length: number): Promise<Buffer> {
  const response = await request(`v1/arrays/${id}`, { headers: { range: `bytes=${start}-${start + length - 1}` } });
  return Buffer.from(await response.arrayBuffer());
}

export async function storedLength({ id }: { id: string }): Promise<number> {
  return elementCount((await headers.forceFetch(id)).shape);
}

/** In the order of the file, which for outputs and for vectors is C order. */
export function storedValues({ id }: { id: string }): Values {
  const load = async (index: number): Promise<Block> => {
    const { descr, shape, offset } = await headers.forceFetch(id);
    const { itemBytes } = dtypeOf(descr);
    const count = Math.min(blockLength, elementCount(shape) - index * blockLength);
    const bytes = await readBytes(id, offset + index * blockLength * itemBytes, count * itemBytes);
    return decodeNpy(Buffer.concat([encodeNpyHeader({ descr, shape: [count], fortranOrder: false }), bytes]));
  };
  return { id, load };
}

/** Some values of a list: the nth of them lies at `positionOf(n)`. Rising positions fetch each block once. */
export interface Selection {
  values: Values;
  count: number;
  positionOf: (index: number) => number;
}

export const run = (values: Values, start: number, count: number): Selection => ({
  values,
  count,
  positionOf: (index) => start + index,
});

export async function visit(
  { values, count, positionOf }: Selection,
  take: (index: number, real: number, imag: number) => void,
  signal?: AbortSignal,
): Promise<void> {
  let block: Block = { real: [] };
  let first = 0;
  for (let index = 0; index < count; index++) {
    const position = positionOf(index);
    if (position < first || position >= first + block.real.length) {
      const blockIndex = Math.floor(position / blockLength);
      block = await blocks.forceFetch(`${values.id} ${blockIndex}`, { context: () => values.load(blockIndex) });
      first = blockIndex * blockLength;
      signal?.throwIfAborted();
    }
    take(index, block.real[position - first], block.imag?.[position - first] ?? 0);
  }
}

/** The real parts. */
export async function collect(selection: Selection): Promise<Float64Array> {
  const collected = new Float64Array(selection.count);
  await visit(selection, (index, real) => {
    collected[index] = real;
  });
  return collected;
}
