/** Chooses rows by what they have in some columns. */
import { parseCell } from '../table/cells.js';
import { parseDate } from '../table/dates.js';
import type { Condition, Selection } from '../table/selection.js';
import type { Rows } from '../table/source.js';
import { findColumn } from './columns.js';
import { type NumberColumn, numberColumn, readMeasurement } from './numbers.js';
import type { Table } from './table.js';

export interface RowTest extends Omit<Condition, 'column'> {
  source: NumberColumn;
  /** Those of the values that are numbers. A 64-bit id is none, since it would equal its neighbours. */
  numbers: number[];
}

export function rowTests(table: Table, { conditions, picks }: Selection): RowTest[] {
  return conditions.map(({ column: name, operator, values }) => {
    const column = findColumn(table, 'where', name, picks);
    const isOrder = /[<>]/.test(operator);
    const numbers = values
      .map((value) => parseCell(value) ?? parseDate(value))
      .filter((value): value is number => typeof value === 'number' && (isOrder || Math.abs(value) < 2 ** 53))
      .map((value) => (table.source.columns[column].single ? Math.fround(value) : value));
    const spellings = values.flatMap((value) => (/^(true|false)$/i.test(value) ? booleanSpellings(value) : [value]));
    return { source: numberColumn(table, column), operator, values: spellings, numbers };
  });
}

/** Archives, pandas and spreadsheets each have their own. */
function booleanSpellings(value: string): string[] {
  const lower = value.toLowerCase();
  return [lower, lower[0].toUpperCase() + lower.slice(1), lower.toUpperCase()];
}

function passes(rows: Rows, { source, operator, values, numbers }: RowTest): boolean {
  if (operator === '=' || operator === '!=') {
    const number = numbers.length > 0 ? rows.number(source.column, source.mark) : Number.NaN;
    const isEqual = Math.abs(number) < 2 ** 53 ? numbers.includes(number) : values.includes(rows.text(source.column));
    return isEqual === (operator === '=');
  }
  const [number, bound] = [readMeasurement(rows, source), numbers[0]];
  if (number === bound) return operator.length === 2;
  return operator[0] === '<' ? number < bound : number > bound;
}

export function isChosen(rows: Rows, tests: RowTest[]): boolean {
  for (const test of tests) if (!passes(rows, test)) return false;
  return true;
}
