/** The scanner of a table's first rows. */
import type { Rows } from '../table/source.js';

const mostRows = 1000;
const mostCells = 2 ** 17;

/** The text of each column's cells. */
export function scan(rows: Rows, width: number): string[][] {
  const columns = Array.from({ length: width }, (): string[] => []);
  const rowCount = Math.min(mostRows, Math.ceil(mostCells / width));
  for (let count = 0; count < rowCount && rows.next(); count++) {
    for (const [column, cells] of columns.entries()) cells.push(rows.text(column));
  }
  return columns;
}
