/** The table of periods: a periodogram's output `periods`, joined with its input `ids`. */
import type { NpyHeader } from '../arrays/npy.js';
import { dtypeOf } from '../spec/dtype.js';
import type { PeriodRow } from './schema.js';

export interface ReadableArray extends NpyHeader {
  /** Some bytes of its .npy file. */
  read(start: number, length: number): Promise<Buffer>;
}

export interface PeriodArrays {
  periods: ReadableArray;
  ids?: ReadableArray | undefined;
}

const rowsPerBatch = 4096;

/** The bytes of some rows of a vector or a matrix, in C order. */
async function readRows(array: ReadableArray, first: number, count: number): Promise<Buffer> {
  const {
    shape: [rows, width = 1],
    offset,
    descr,
    fortranOrder,
  } = array;
  const { itemBytes } = dtypeOf(descr);
  if (width === 0) return Buffer.alloc(0);
  if (!fortranOrder || width === 1) return array.read(offset + first * width * itemBytes, count * width * itemBytes);
  // Only text ids can be in Fortran order, and their items are bytes.
  const bytes = Buffer.alloc(count * width);
  for (let column = 0; column < width; column++) {
    for (const [row, byte] of (await array.read(offset + column * rows + first, count)).entries())
      bytes[row * width + column] = byte;
  }
  return bytes;
}

function idAt({ descr, shape }: NpyHeader, bytes: Buffer, row: number): string {
  if (shape.length === 2) return bytes.toString('utf8', row * shape[1], (row + 1) * shape[1]).split('\0', 1)[0];
  const { itemBytes, littleEndian, name } = dtypeOf(descr);
  const digits = Buffer.from(bytes.subarray(row * itemBytes, (row + 1) * itemBytes));
  const unsigned = BigInt(`0x${(littleEndian ? digits.reverse() : digits).toString('hex')}`);
  return String(name.startsWith('int') ? BigInt.asIntN(8 * itemBytes, unsigned) : unsigned);
}

/** The rows from `first` up to `end`, in batches. */
export async function* periodRows(
  { periods, ids }: PeriodArrays,
  first: number,
  end: number,
): AsyncGenerator<PeriodRow[]> {
  const last = Math.min(end, periods.shape[0]);
  for (let start = first; start < last; start += rowsPerBatch) {
    const count = Math.min(rowsPerBatch, last - start);
    const [numbers, idBytes] = await Promise.all([readRows(periods, start, count), ids && readRows(ids, start, count)]);
    yield Array.from({ length: count }, (_, row) => {
      const cell = (column: number): number | null => {
        const value = numbers.readDoubleLE(8 * (4 * row + column));
        return Number.isFinite(value) ? value : null;
      };
      const id = ids && idBytes ? idAt(ids, idBytes, row) : String(start + row);
      return { curve: start + row, id, period: cell(0), power: cell(1), falseAlarm: cell(2), points: cell(3) ?? 0 };
    });
  }
}

/** The same of the rows in the order of their power, highest first. At most twice `end` are in memory. */
export async function* strongestRows(arrays: PeriodArrays, first: number, end: number): AsyncGenerator<PeriodRow[]> {
  const strongest = (rows: PeriodRow[]): PeriodRow[] =>
    rows.sort((a, b) => (b.power ?? -1) - (a.power ?? -1)).slice(0, end);
  let kept: PeriodRow[] = [];
  for await (const batch of periodRows(arrays, 0, Number.POSITIVE_INFINITY)) {
    if (kept.push(...batch) > 2 * end) kept = strongest(kept);
  }
  kept = strongest(kept);
  for (let start = first; start < kept.length; start += rowsPerBatch) yield kept.slice(start, start + rowsPerBatch);
}
