/** What reading a table gives. */
import { encodeNpyHeader } from '../../arrays/npy.js';
import type { Origin } from '../../spec/origin.js';
import type { Spool } from '../table/spool.js';
import { type Checksum, checksumOf, joinChecksums } from './checksum.js';

/** An input, as the pieces of its .npy file. */
export interface TableArray {
  npy: AsyncGenerator<Buffer>;
  origin: Origin;
  /** The same file, where a spool has it already. */
  spooled?: SpooledNpy | undefined;
}

/** The types of a table's columns, by NumPy's name for each. */
export const numbersTypes = {
  '<f8': Float64Array as NumbersType,
  '<f4': Float32Array as NumbersType,
  '<u2': Uint16Array as NumbersType,
};

export type Descr = keyof typeof numbersTypes;
export type Numbers = Float64Array | Float32Array | Uint32Array | Uint16Array;

export interface NumbersType {
  new (length: number): Numbers;
  new (buffer: ArrayBuffer, offset?: number, length?: number): Numbers;
  BYTES_PER_ELEMENT: number;
}

export function descrOf(numbers: Numbers): Descr {
  return (Object.keys(numbersTypes) as Descr[]).find((descr) => numbers instanceof numbersTypes[descr]) as Descr;
}

const headerOf = (descr: string, shape: number[]): Buffer => encodeNpyHeader({ descr, shape, fortranOrder: false });

/** A .npy file of one axis that grows in a spool. Its header is known only at the end, but is as long for any length. */
export class SpooledNpy {
  readonly spool: Spool;
  readonly #descr: string;
  #length = 0;
  #values: Checksum = { crc: 0, bytes: 0 };

  constructor(spool: Spool, descr: string) {
    this.spool = spool;
    this.#descr = descr;
  }

  /** Resolves with their position in the spool. */
  async append(values: NodeJS.TypedArray, checksum = checksumOf(values)): Promise<number> {
    if (this.spool.size === 0) await this.spool.append(this.header);
    this.#length += values.length;
    this.#values = joinChecksums(this.#values, checksum);
    return this.spool.append(values);
  }

  /** What belongs over the spool's first bytes. */
  get header(): Buffer {
    return headerOf(this.#descr, [this.#length]);
  }

  async *pieces(): AsyncGenerator<Buffer> {
    const { header } = this;
    yield header;
    yield* this.spool.chunks(header.length);
  }

  /** The CRC-32 of the file with that header. */
  get checksum(): number {
    return joinChecksums(checksumOf(this.header), this.#values).crc;
  }
}

export async function* npyOf(
  descr: string,
  shape: number[],
  values: AsyncIterable<ArrayBufferView> | Iterable<ArrayBufferView>,
): AsyncGenerator<Buffer> {
  yield headerOf(descr, shape);
  for await (const { buffer, byteOffset, byteLength } of values) yield Buffer.from(buffer, byteOffset, byteLength);
}
