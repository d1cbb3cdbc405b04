/** Text tables: CSV, TSV, IPAC, and columns between spaces. */
import { quote } from '../spec/errors.js';
import { findLayout, type Layout } from './layout.js';
import { type Row, readRows } from './rows.js';
import { takeSample } from './sample.js';
import { lineError, TextFile } from './text.js';

/** Is given each row of data in turn. It may refuse a row, or at the end the table. */
export interface RowReader {
  take(row: Row): void;
  finish(): void;
}

export class Table {
  readonly layout: Layout;
  /** The positions of the columns that hold data. */
  readonly columns: number[];
  readonly #file: TextFile;

  private constructor(file: TextFile, layout: Layout) {
    const first = layout.indexed ? 1 : 0;
    this.layout = layout;
    this.columns = Array.from({ length: layout.width - first }, (_, at) => first + at);
    this.#file = file;
  }

  static async receive(chunks: AsyncIterable<Buffer> | Iterable<Buffer>, maxBytes: number): Promise<Table> {
    const file = await TextFile.receive(chunks, maxBytes);
    return new Table(file, findLayout(await takeSample(file)));
  }

  /** What stands above a column: a name, and perhaps a unit. Empty without a header. */
  labelsOf(column: number): string[] {
    return this.layout.header.map((cells) => cells[column]).filter(Boolean);
  }

  /** A column's name, or else its number from 1. */
  nameOf(column: number): string {
    const [label] = this.labelsOf(column);
    return label === undefined ? String(column + 1) : quote(label);
  }

  get description(): string {
    const names = this.columns.slice(0, 20).map((column) => this.nameOf(column));
    return `the columns ${names.join(', ')}${this.columns.length > names.length ? ' and more' : ''}`;
  }

  /** Goes through the rows once, for all the readers. */
  async read(readers: RowReader[]): Promise<void> {
    const { separator, bars, width } = this.layout;
    // Between spaces, a missing cell would shift its neighbours into the wrong column.
    const fewest = separator === ' ' && !bars ? width : 0;
    for await (const rows of readRows(this.#file, this.layout)) {
      for (const row of rows) {
        const { length } = row.cells;
        if (length > width || length < fewest) {
          const fix = length < fewest ? '; between spaces, write an empty cell as "", or save as CSV' : '';
          throw lineError(
            row.line,
            `expected ${width} columns, as in the header or on most lines, got ${length}${fix}`,
          );
        }
        for (const reader of readers) reader.take(row);
      }
    }
    for (const reader of readers) reader.finish();
  }
}
