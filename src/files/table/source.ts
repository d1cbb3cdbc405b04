/** What every format of table provides: its columns, and its rows in pieces that threads can read side by side. */
import { ServiceError } from '../../spec/service-error.js';
import type { Labels } from './labels.js';

export interface Column {
  /** What stands above it: a name, and in text perhaps a unit. Empty without a header. */
  labels: string[];
  unit?: string | undefined;
  /** Its numbers have been rounded to float32. */
  single?: boolean;
  /** Each cell is a list, with an item for each point of a curve. */
  list?: boolean;
}

export type DecimalMark = '.' | ',';

/** The text of a binary cell that is no number, date or text. */
export const unreadableCell = '(an array, or a type that is not read)';

/** A cursor over the rows of one piece. */
export interface Rows {
  /** The line or row that it is on, from 0 in the piece. After the last, how many the piece has. */
  readonly place: number;
  /** About how many rows the piece has, or 0. */
  readonly expected: number;
  next(): boolean;
  /** The quick way to a cell that is a plain finite number. NaN for any other, whose text then tells. */
  number(column: number, mark: DecimalMark): number;
  /** Empty where the cell is empty or null. */
  text(column: number): string;
  /** The same as `labels.codeOf(text(column))`, where the format has a quicker way. */
  code?(column: number, labels: Labels): number;
}

export interface Piece<Content = unknown> {
  /** The URL of the module whose `openRows` reads it. */
  reader: string;
  content: Content;
  /** The buffers of `content`, which a thread takes over. */
  buffers: Buffer[];
  /** It would hold up the event loop. */
  heavy: boolean;
  /** The number of its first line, where that does not follow from the pieces before it. */
  place?: number | undefined;
}

export interface Wanted {
  columns: number[];
  /** Those of them that tell objects apart. */
  ids?: number[];
  /** Only a short first piece will be read. */
  isSample?: boolean;
  /** A row of text may have any number of cells. */
  isLenient?: boolean;
}

export interface TableSource {
  format: 'text' | 'fits' | 'parquet' | 'records';
  columns: Column[];
  pieces(wanted: Wanted): AsyncIterable<Piece>;
  /** The first column is the row index that pandas and R add. */
  indexed?: boolean;
  /** The names come from a line that may be a title instead: a comment, or R's header without its quotes. */
  doubtfulHeader?: 'comment' | 'short' | undefined;
  /** Its separator is one that goes with decimal commas. */
  semicolons?: boolean;
}

export function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_array', detail);
}

export function lineError(line: number, detail: string): ServiceError {
  return invalid(`line ${line}: ${detail}`);
}

/** A fault of the row that a cursor is on. Whoever knows where the piece starts adds the line. */
export class RowError extends Error {}

/** A file of up to this size is read on the event loop, in short pieces, since starting threads would take longer. */
export const lightFileBytes = 4 * 2 ** 20;

/** How many pieces are read from their file at a time. */
export const readsAhead = 3;

export interface PieceSize {
  /** Of the piece that starts at a position in the file. */
  bytesAt(this: void, position: number): number;
  heavy: boolean;
}

/**
 * Short pieces put all threads to work at once. Later ones are longer, which saves most where the rows are in the order
 * of time, since every piece then has its own list of nearly all ids.
 */
function heavyPieceBytes(position: number): number {
  return 2 ** 20 * Math.min(Math.max(Math.floor(position / 2 ** 24), 4), 16);
}

export function pieceSize(fileBytes: number, { isSample }: Wanted): PieceSize {
  const heavy = !isSample && fileBytes > lightFileBytes;
  return { bytesAt: heavy ? heavyPieceBytes : () => 2 ** 17, heavy };
}
