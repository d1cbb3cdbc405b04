/** Decodes some rows of a Parquet row group. */
import { type FileMetaData, parquetRead } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { messageOf, quote } from '../../spec/errors.js';
import { daysOfTicks } from '../table/dates.js';
import { RowError, type Rows, unreadableCell } from '../table/source.js';

export interface ParquetPiece {
  /** With the one row group. */
  metadata: FileMetaData;
  chunks: { column: number; name: string; position: number; bytes: Uint8Array }[];
  rowStart: number;
  rowEnd: number;
  /** The first column's cells are lists, and each of their items makes a row, as in ZTF's data releases. */
  spreadLists: boolean;
}

/** The library's own dates would keep only milliseconds. */
const parsers = {
  timestampFromMilliseconds: (ticks: bigint) => daysOfTicks(ticks, 1e3),
  timestampFromMicroseconds: (ticks: bigint) => daysOfTicks(ticks, 1e6),
  timestampFromNanoseconds: (ticks: bigint) => daysOfTicks(ticks, 1e9),
  dateFromDays: (days: number) => daysOfTicks(86_400 * days, 1),
};

/** A column's pages, which are read in their order. */
class Cells {
  readonly #pages: { columnData: ArrayLike<unknown>; rowStart: number }[] = [];
  #page: ArrayLike<unknown> = [];
  #start = 0;
  #lastValue: unknown;
  #lastText = '';

  add(page: { columnData: ArrayLike<unknown>; rowStart: number }): void {
    this.#pages.push(page);
  }

  at(row: number): unknown {
    while (row - this.#start >= this.#page.length) {
      const page = this.#pages.shift();
      if (!page) throw new RowError('the Parquet file is damaged: a column ends before its row group does');
      [this.#page, this.#start] = [page.columnData, page.rowStart];
    }
    return this.#page[row - this.#start];
  }

  textOf(value: unknown): string {
    if (value !== this.#lastValue) {
      this.#lastValue = value;
      this.#lastText =
        typeof value === 'object' && value ? unreadableCell : String((value as string | undefined) ?? '').trim();
    }
    return this.#lastText;
  }
}

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);

class ParquetRows implements Rows {
  place = -1;
  readonly #piece: ParquetPiece;
  readonly #columns: Cells[];
  #item = 0;
  #items = 0;

  constructor(piece: ParquetPiece, columns: Cells[]) {
    this.#piece = piece;
    this.#columns = columns;
  }

  next(): boolean {
    const { rowStart, rowEnd, spreadLists, chunks } = this.#piece;
    if (!spreadLists) return rowStart + ++this.place < rowEnd;
    for (this.#item++; this.#item >= this.#items; this.#item = 0) {
      if (rowStart + ++this.place >= rowEnd) return false;
      const first = this.#columns[chunks[0].column].at(rowStart + this.place);
      this.#items = isList(first) ? first.length : 0;
    }
    return true;
  }

  #value(column: number): unknown {
    const value = this.#columns[column].at(this.#piece.rowStart + this.place);
    if (!this.#piece.spreadLists || !isList(value)) return value;
    if (value.length === this.#items) return value[this.#item];
    throw new RowError(`expected lists of one length, got ${this.#items} and ${value.length} items`);
  }

  number(column: number): number {
    const value = this.#value(column);
    if (typeof value === 'number') return Number.isFinite(value) ? value : Number.NaN;
    return typeof value === 'bigint' ? Number(value) : Number.NaN;
  }

  text(column: number): string {
    return this.#columns[column].textOf(this.#value(column));
  }
}

export async function openRows(piece: ParquetPiece): Promise<Rows> {
  const { metadata, chunks, rowStart, rowEnd } = piece;
  const columns: Cells[] = [];
  for (const { column, name, position, bytes } of chunks) {
    const cells = new Cells();
    const buffer = bytes.buffer as ArrayBuffer;
    const byteLength = position + bytes.length;
    const slice = (start: number, end = byteLength): ArrayBuffer =>
      start === position && end === byteLength ? buffer : buffer.slice(start - position, end - position);
    const options = { file: { byteLength, slice }, metadata, columns: [name], rowStart, rowEnd, compressors, parsers };
    await parquetRead({ ...options, onChunk: (page) => cells.add(page) }).catch((error) => {
      throw new RowError(`column ${quote(name)} of the Parquet file cannot be read: ${messageOf(error)}`);
    });
    columns[column] = cells;
  }
  return new ParquetRows(piece, columns);
}
