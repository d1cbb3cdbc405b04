/** The numbers in some of a table's columns, gathered as its rows are read. */
import { encodeNpyHeader } from '../arrays/npy.js';
import { quote } from '../spec/errors.js';
import { parseCell } from './cells.js';
import type { Row } from './rows.js';
import type { Table } from './table.js';
import { lineError } from './text.js';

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

const blockLength = 2 ** 13;

/** Kept in blocks of doubles, which become the .npy file's pieces, so that nothing is copied as they grow. */
export class Numbers {
  readonly columns: number[];
  /** In the first of the columns, on the last row taken. */
  latest = Number.NaN;
  readonly #table: Table;
  readonly #marks: Marks;
  readonly #real: Float64Array[] = [];
  /** Only the blocks with a complex cell have one here. */
  readonly #imag = new Map<number, Float64Array>();
  #count = 0;

  constructor(table: Table, columns: number[]) {
    this.columns = columns;
    this.#table = table;
    this.#marks = new Marks(table.layout.separator, table.layout.width);
  }

  get hasComplexCells(): boolean {
    return this.#imag.size > 0;
  }

  take({ line, cells }: Row): void {
    for (const column of this.columns) {
      const cell = cells[column] ?? '';
      const value = parseCell(cell) ?? Number.NaN;
      const isReal = typeof value === 'number';
      if (!(isReal ? Number.isFinite(value) : value.every(Number.isFinite))) {
        const got = cell === '' ? 'nothing' : quote(cell);
        const fix = 'write a number there, or remove the row';
        throw lineError(line, `expected a finite number in column ${this.#table.nameOf(column)}, got ${got}; ${fix}`);
      }
      this.#marks.see(line, cell);
      const real = isReal ? value : value[0];
      if (column === this.columns[0]) this.latest = real;
      this.#append(real, isReal ? undefined : value[1]);
    }
  }

  #append(real: number, imag: number | undefined): void {
    const at = this.#count++ % blockLength;
    if (at === 0) this.#real.push(new Float64Array(blockLength));
    const block = this.#real.length - 1;
    this.#real[block][at] = real;
    if (imag === undefined) return;
    const parts = this.#imag.get(block) ?? new Float64Array(blockLength);
    parts[at] = imag;
    this.#imag.set(block, parts);
  }

  finish(): void {
    this.#marks.check();
  }

  /** A .npy file, in pieces: a vector of one column, or a matrix. `asParts` makes two columns one complex vector. */
  *toNpy(asParts = false): Generator<Buffer> {
    const width = this.columns.length;
    const rows = this.#count / width;
    const descr = asParts || this.hasComplexCells ? '<c16' : '<f8';
    yield encodeNpyHeader({ descr, shape: asParts || width === 1 ? [rows] : [rows, width], fortranOrder: false });
    for (const [block, whole] of this.#real.entries()) {
      const [real, imag] = [whole.subarray(0, this.#count - block * blockLength), this.#imag.get(block)];
      const data = this.hasComplexCells
        ? new Float64Array(2 * real.length).map((_, at) => (at % 2 === 0 ? real : imag)?.[at >> 1] ?? 0)
        : real;
      yield Buffer.from(data.buffer, 0, data.byteLength);
    }
  }
}
