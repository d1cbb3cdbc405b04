/** Rows of a fixed size, as FITS tables and NumPy's structured arrays have them. */
import { pMapIterable } from 'p-map';
import { viewOf } from '../table/bytes.js';
import { daysOfTicks } from '../table/dates.js';
import {
  invalid,
  type Piece,
  pieceSize,
  type Rows,
  readsAhead,
  type TableSource,
  unreadableCell,
} from '../table/source.js';
import type { Spool } from '../table/spool.js';
import { TextCache } from '../table/text-cache.js';

type Reader = (view: DataView, at: number, littleEndian: boolean) => number | bigint;

const numberReaders = {
  i1: (view, at) => view.getInt8(at),
  u1: (view, at) => view.getUint8(at),
  i2: (view, at, littleEndian) => view.getInt16(at, littleEndian),
  u2: (view, at, littleEndian) => view.getUint16(at, littleEndian),
  i4: (view, at, littleEndian) => view.getInt32(at, littleEndian),
  u4: (view, at, littleEndian) => view.getUint32(at, littleEndian),
  i8: (view, at, littleEndian) => view.getBigInt64(at, littleEndian),
  u8: (view, at, littleEndian) => view.getBigUint64(at, littleEndian),
  f4: (view, at, littleEndian) => view.getFloat32(at, littleEndian),
  f8: (view, at, littleEndian) => view.getFloat64(at, littleEndian),
  /** The two parts of a precise time, which FITS adds. */
  doublet: (view, at) => view.getFloat64(at) + view.getFloat64(at + 8),
} satisfies Record<string, Reader>;

type NumberType = keyof typeof numberReaders;

export function isNumberType(type: string): type is NumberType {
  return Object.hasOwn(numberReaders, type);
}

export interface Field {
  name: string;
  unit?: string | undefined;
  type: NumberType | 'utf8' | 'utf32' | 'boolean' | 'unreadable';
  offset: number;
  bytes: number;
  littleEndian?: boolean;
  /** The stored integer that stands for no value. */
  blank?: bigint | undefined;
  /** The value is zero + scale · stored. */
  scaling?: { zero: number; scale: number } | undefined;
  /** For a date, which is stored as ticks since 1970. */
  ticksPerSecond?: number | undefined;
}

export interface Records {
  fields: Field[];
  rowBytes: number;
  rowCount: number;
  /** Where the first row is in the file. */
  start: number;
}

interface RecordsPiece extends Pick<Records, 'fields' | 'rowBytes'> {
  bytes: Uint8Array;
}

const longestRow = 16 * 2 ** 20;

class RecordRows implements Rows {
  place = -1;
  readonly expected: number;
  readonly #piece: RecordsPiece;
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #readers: (Reader | undefined)[];
  readonly #texts: TextCache[] = [];

  constructor(piece: RecordsPiece) {
    const { buffer, byteOffset, byteLength } = piece.bytes;
    this.expected = byteLength / piece.rowBytes;
    this.#piece = piece;
    this.#bytes = Buffer.from(buffer, byteOffset, byteLength);
    this.#view = viewOf(piece.bytes);
    this.#readers = piece.fields.map(({ type }) => (isNumberType(type) ? numberReaders[type] : undefined));
  }

  next(): boolean {
    return ++this.place * this.#piece.rowBytes < this.#bytes.length;
  }

  number(column: number): number {
    const value = Number(this.#value(column, this.place * this.#piece.rowBytes + this.#piece.fields[column].offset));
    return Number.isFinite(value) ? value : Number.NaN;
  }

  text(column: number): string {
    const { offset, bytes } = this.#piece.fields[column];
    const at = this.place * this.#piece.rowBytes + offset;
    this.#texts[column] ??= new TextCache(this.#bytes, (start, end) => this.#decode(column, start, end));
    return this.#texts[column].get(at, at + bytes);
  }

  #value(column: number, at: number): number | bigint | undefined {
    const { littleEndian = false, blank, scaling, ticksPerSecond } = this.#piece.fields[column];
    const stored = this.#readers[column]?.(this.#view, at, littleEndian);
    if (stored === undefined || (blank !== undefined && BigInt(stored) === blank)) return undefined;
    if (ticksPerSecond) return daysOfTicks(stored, ticksPerSecond);
    if (!scaling) return stored;
    // FITS stores unsigned integers with an offset, and those of 64 bits must stay exact.
    const isExact = typeof stored === 'bigint' && scaling.scale === 1 && Number.isInteger(scaling.zero);
    return isExact ? stored + BigInt(scaling.zero) : scaling.zero + scaling.scale * Number(stored);
  }

  #decode(column: number, start: number, end: number): string {
    const { type, littleEndian } = this.#piece.fields[column];
    if (isNumberType(type)) return String(this.#value(column, start) ?? '');
    if (type === 'unreadable') return unreadableCell;
    // NumPy writes 1 and 0, and FITS writes T and F.
    if (type === 'boolean') return String(this.#bytes[start] === 1 || this.#bytes[start] === 0x54);
    if (type === 'utf8') return this.#bytes.toString('utf8', start, end).split('\0', 1)[0].trim();
    let text = '';
    for (let at = start, code = 1; at < end && code > 0; at += 4) {
      code = this.#view.getUint32(at, littleEndian);
      if (code > 0) text += code <= 0x10ffff ? String.fromCodePoint(code) : '\uFFFD';
    }
    return text.trim();
  }
}

export function openRows(piece: RecordsPiece): Rows {
  return new RecordRows(piece);
}

export function recordSource(format: 'fits' | 'records', file: Spool, records: Records): TableSource {
  const { fields, rowBytes, rowCount, start } = records;
  const end = start + rowBytes * rowCount;
  if (!(rowBytes > 0 && rowBytes <= longestRow)) {
    throw invalid(`expected a table with rows of 1 to ${longestRow} bytes, got ${rowBytes}`);
  }
  if (!fields.every(({ offset, bytes }) => offset >= 0 && offset + bytes <= rowBytes)) {
    throw invalid(`the table is damaged: its columns do not fit its rows of ${rowBytes} bytes`);
  }
  if (!(end <= file.size))
    throw invalid(`the file is cut short: its ${rowCount} rows take ${end} bytes, got ${file.size}`);
  return {
    format,
    columns: fields.map(({ name, unit, type, ticksPerSecond }) => ({
      labels: name ? [name] : [],
      unit: ticksPerSecond ? 'd' : unit,
      single: type === 'f4',
    })),
    pieces(wanted): AsyncIterable<Piece<RecordsPiece>> {
      const { bytesAt, heavy } = pieceSize(file.size, wanted);
      const stepAt = (at: number): number => rowBytes * Math.ceil(bytesAt(at) / rowBytes);
      const starts: number[] = [];
      for (let at = start; at < end; at += stepAt(at)) starts.push(at);
      const read = async (at: number): Promise<Piece<RecordsPiece>> => {
        const bytes = await file.read(at, Math.min(stepAt(at), end - at));
        return { reader: import.meta.url, content: { bytes, fields, rowBytes }, buffers: [bytes], heavy };
      };
      return pMapIterable(starts, read, { concurrency: readsAhead });
    },
  };
}
