/** Text tables: CSV, TSV, and columns between spaces. */

import type { ArrayValues } from '../arrays/values.js';
import { quote, ServiceError } from '../spec/errors.js';
import { parseCell } from './cells.js';
import { findLayout, type Layout, withoutComments } from './layout.js';
import { lineError, type Row, readRows } from './rows.js';

type Sighting = { line: number; cell: string };

/** Makes sure that the commas in a table's numbers are decimal marks, and do not group thousands. */
class Marks {
  #point: Sighting | undefined;
  #comma: Sighting | undefined;
  #surelyDecimal: boolean;

  constructor(separator: string, width: number) {
    this.#surelyDecimal = separator === ';' && width > 1;
  }

  see(line: number, cell: string): void {
    if (cell.includes('.')) this.#point ??= { line, cell };
    if (!cell.includes(',')) return;
    this.#comma ??= { line, cell };
    this.#surelyDecimal ||= !/^[-+−]?[1-9]\d{0,2},\d{3}$/.test(cell);
  }

  check(): void {
    const [point, comma] = [this.#point, this.#comma];
    if (!comma) return;
    const fix = 'write numbers with a decimal point, and no thousands separator';
    if (point) {
      const other = `line ${point.line} has ${quote(point.cell)}`;
      throw lineError(comma.line, `${quote(comma.cell)} has a comma, but ${other}; ${fix}`);
    }
    if (!this.#surelyDecimal) {
      throw lineError(comma.line, `the comma in ${quote(comma.cell)} may mark decimals or thousands; ${fix}`);
    }
  }
}

/** pandas writes a missing value in a table of one column as "", to tell it from a blank row. */
function refuseLoneEmptyCell(text: string, firstLine: number): void {
  if (!text.includes('""')) return;
  const lines = text.split('\n');
  const header = lines.slice(0, firstLine - 1).findLastIndex((line) => /[^"\s]/.test(line));
  const empty = lines.indexOf('""', header + 1);
  if (empty >= 0) throw lineError(empty + 1, 'expected a finite number, got an empty cell');
}

export class Table {
  readonly layout: Layout;
  readonly #text: string;

  constructor(file: Buffer) {
    if (file.includes(0)) {
      const expected = 'a .npy file, a .npz file or a table in UTF-8';
      throw new ServiceError('invalid_array', `expected ${expected}, got another format or encoding, such as UTF-16`);
    }
    const text = new TextDecoder().decode(file).replace(/\r\n?|[\u2028\u2029]/g, '\n');
    this.layout = findLayout(text);
    this.#text = withoutComments(text);
    if (this.layout.width === 1) refuseLoneEmptyCell(this.#text, this.layout.firstLine);
  }

  /** The positions of the columns that hold data. */
  get columns(): number[] {
    return this.layout.labels.map((_, column) => column).slice(this.layout.indexed ? 1 : 0);
  }

  /** A column's name, or else its number from 1. */
  nameOf(column: number): string {
    const [label] = this.layout.labels[column];
    return label === undefined ? String(column + 1) : quote(label);
  }

  get description(): string {
    const names = this.columns.slice(0, 20).map((column) => this.nameOf(column));
    return `the columns ${names.join(', ')}${this.columns.length > names.length ? ' and more' : ''}`;
  }

  /** These columns as a (rows, columns) array. The others may hold anything. */
  async read(columns: number[]): Promise<ArrayValues<number[]>> {
    const { separator, firstLine, width } = this.layout;
    const marks = new Marks(separator, width);
    const real: number[] = [];
    let imag: number[] | undefined;

    const take = ({ line, cells }: Row): void => {
      // Between spaces, a missing cell would shift its neighbours into the wrong column.
      if (cells.length > width || (separator === ' ' && cells.length < width)) {
        throw lineError(line, `expected ${width} columns, as on most lines, got ${cells.length}`);
      }
      for (const column of columns) {
        const cell = cells[column] ?? '';
        const value = parseCell(cell) ?? Number.NaN;
        const isReal = typeof value === 'number';
        if (!(isReal ? Number.isFinite(value) : value.every(Number.isFinite))) {
          const got = cell === '' ? 'nothing' : quote(cell);
          throw lineError(line, `expected a finite number in column ${this.nameOf(column)}, got ${got}`);
        }
        marks.see(line, cell);
        if (!isReal) imag ??= real.map(() => 0);
        real.push(isReal ? value : value[0]);
        imag?.push(isReal ? 0 : value[1]);
      }
    };

    for await (const rows of readRows(this.#text, separator, firstLine)) rows.forEach(take);
    marks.check();
    return { shape: [real.length / columns.length, columns.length], real, imag };
  }
}
