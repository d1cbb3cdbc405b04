/** Brings each curve's rows together within one piece, so that the event loop can go by curves instead of rows. */
import { Growing } from '../scan/growing.js';
import { type Columns, orderByKey, scatter, typeOf } from './moves.js';

export interface GroupedRows {
  /** Curve after curve. The rows of a curve keep their order. */
  columns: Columns;
  /** The rows of each curve. */
  counts: Uint32Array;
  /** Whether the rows came that way. */
  wereGrouped: boolean;
}

export class PieceGrouper {
  /** While the rows come grouped: the first row of each curve. */
  readonly #starts: number[] = [];
  /** Once they do not: the curve of each row. */
  #curves: Growing | undefined;
  readonly #expectedRows: number;

  constructor(expectedRows: number) {
    this.#expectedRows = expectedRows;
  }

  /** Is told of every row, in their order. */
  set(row: number, curve: number): void {
    if (curve < this.#starts.length - 1) this.#curves ??= this.#curvesBefore(row);
    if (this.#curves) this.#curves.push(curve);
    else while (this.#starts.length <= curve) this.#starts.push(row);
  }

  #curvesBefore(end: number): Growing {
    const curves = new Growing(this.#expectedRows);
    for (let curve = 0; curves.length < end; curve++) {
      while (curves.length < (this.#starts[curve + 1] ?? end)) curves.push(curve);
    }
    return curves;
  }

  group(columns: Columns, rows: number, curveCount: number): GroupedRows {
    if (!this.#curves) {
      const counts = new Uint32Array(curveCount);
      for (const [curve, start] of this.#starts.entries()) counts[curve] = (this.#starts[curve + 1] ?? rows) - start;
      return { columns, counts, wereGrouped: true };
    }
    const { counts, places } = orderByKey(this.#curves.view, curveCount);
    const grouped: Columns = {};
    for (const [name, numbers] of Object.entries(columns))
      grouped[name] = scatter(numbers, places, new (typeOf(numbers))(rows));
    return { columns: grouped, counts, wereGrouped: false };
  }
}
