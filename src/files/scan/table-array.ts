/** What reading a table gives. */
import { encodeNpyHeader } from '../../arrays/npy.js';
import type { Origin } from '../../spec/origin.js';

/** An input, as the pieces of its .npy file. */
export interface TableArray {
  npy: AsyncGenerator<Buffer>;
  origin: Origin;
}

export async function* npyOf(
  descr: string,
  shape: number[],
  values: AsyncIterable<ArrayBufferView> | Iterable<ArrayBufferView>,
): AsyncGenerator<Buffer> {
  yield encodeNpyHeader({ descr, shape, fortranOrder: false });
  for await (const { buffer, byteOffset, byteLength } of values) yield Buffer.from(buffer, byteOffset, byteLength);
}
