/** Cuts any number of values down to what a picture can show, and loses no narrow peak on the way. */
import type { Cells, Point } from './figure.js';

const mostRuns = 1000;
const mostCells = 768;

/** A line of `count` evenly spaced values, which may come in any order. Each run of neighbours keeps its extremes. */
export class Envelope {
  readonly #runLength: number;
  readonly #lows: Point[] = [];
  readonly #highs: Point[] = [];

  constructor(count: number) {
    this.#runLength = Math.ceil(count / mostRuns);
  }

  set(index: number, value: number): void {
    if (!Number.isFinite(value)) return;
    const run = Math.floor(index / this.#runLength);
    if (!(this.#lows[run]?.y <= value)) this.#lows[run] = { x: index, y: value };
    if (!(this.#highs[run]?.y >= value)) this.#highs[run] = { x: index, y: value };
  }

  /** From left to right, where the value at `index` lies at `start + index * step`. */
  points(start = 0, step = 1): Point[] {
    return this.#lows
      .flatMap((low, run) => (low.x === this.#highs[run].x ? [low] : [low, this.#highs[run]]))
      .sort((a, b) => a.x - b.x)
      .map(({ x, y }) => ({ x: start + x * step, y }));
  }
}

/** An image of any size. Where it is too large, a cell keeps that value of its block which is furthest from 0. */
export class Raster {
  readonly cells: Cells;
  readonly #rowScale: number;
  readonly #columnScale: number;

  constructor(allRows: number, allColumns: number) {
    const [rows, columns] = [allRows, allColumns].map((size) => Math.min(size, mostCells));
    this.cells = { rows, columns, values: new Float64Array(rows * columns).fill(Number.NaN) };
    this.#rowScale = rows / allRows;
    this.#columnScale = columns / allColumns;
  }

  set(row: number, column: number, value: number): void {
    if (!Number.isFinite(value)) return;
    const { columns, values } = this.cells;
    const cell = Math.floor((row + 0.5) * this.#rowScale) * columns + Math.floor((column + 0.5) * this.#columnScale);
    if (!(Math.abs(values[cell]) >= Math.abs(value))) values[cell] = value;
  }

  /** From the least value to the greatest. It includes 0, and is never empty. */
  range(): [number, number] {
    let [least, greatest] = [0, 0];
    for (const value of this.cells.values) {
      if (value < least) least = value;
      if (value > greatest) greatest = value;
    }
    return [least, least === greatest ? 1 : greatest];
  }
}
