/** What a column's first cells look like. */
import { isLimit, isMissing, parseCell } from '../table/cells.js';
import { isDate, parseDate } from '../table/dates.js';
import type { Table } from './table.js';

/** Fewer rows are too often in order by chance. */
export const fewestRows = 5;
/** Times may start again now and then, as where seasons or instruments were joined. */
export const orderedShare = 0.9;
/** Julian dates, modified or not, and Unix times are above this, and a count of rows starts below it. */
const earliestDate = 40_000;

export interface Profile {
  numbers: number[];
  /** Most of its filled cells are no numbers or dates. */
  isText: boolean;
  isWhole: boolean;
  isOrdered: boolean;
  /** Dates, or numbers as large as theirs. */
  mayBeDates: boolean;
  /** 0, 1, 2 or 1, 2, 3, to the last row. */
  countsRows: boolean;
}

export function profileOf(table: Table, column: number): Profile {
  const filled = table.sample[column].filter((cell) => cell !== '' && !isMissing(cell) && !isLimit(cell));
  const numbers = filled
    .map((cell) => (isDate(cell) ? parseDate(cell) : parseCell(cell)))
    .filter((value) => typeof value === 'number');
  const steps = numbers.slice(1).map((value, at) => Math.sign(value - numbers[at]));
  const mostAlike = Math.max(...[1, -1].map((sign) => steps.filter((step) => step === sign).length));
  const isLong = numbers.length >= fewestRows;
  return {
    numbers,
    isText: 2 * numbers.length < filled.length,
    isWhole: numbers.every(Number.isInteger),
    isOrdered: isLong && mostAlike >= orderedShare * steps.length,
    mayBeDates: numbers.length > 0 && numbers.every((value) => value > earliestDate),
    countsRows: isLong && [0, 1].some((first) => numbers.every((value, at) => value === first + at)),
  };
}
