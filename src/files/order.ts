/** Columns that are taken by their position, with no name or pick, are checked against what they hold. */
import { quote } from '../spec/errors.js';
import { askForPick, type CurveColumns, invalid, pickFor, pickForCurve } from './columns.js';
import { type CurveInput, isProse, means, roleOf } from './names.js';
import type { Numbers } from './numbers.js';
import type { RowReader, Table } from './table.js';
import { lineError } from './text.js';

/** Fewer rows are too often in order by chance. */
const fewestRows = 5;
/** Times may start again now and then, as where seasons or instruments were joined. */
const orderedShare = 0.9;

/** How a column's numbers run from row to row. */
class Trend {
  readonly #numbers: Numbers;
  #previous = Number.NaN;
  #rows = 0;
  #rises = 0;
  #falls = 0;
  #whole = true;
  #counts = true;
  #julianDates = true;

  constructor(numbers: Numbers) {
    this.#numbers = numbers;
  }

  take(): void {
    const value = this.#numbers.latest;
    if (value > this.#previous) this.#rises++;
    if (value < this.#previous) this.#falls++;
    this.#whole &&= Number.isInteger(value);
    this.#counts &&= this.#rows === 0 ? value === 0 || value === 1 : value === this.#previous + 1;
    // Full or modified, from 1968 to 2050.
    const modified = value % 2_400_000;
    this.#julianDates &&= modified > 40_000 && modified < 70_000;
    this.#previous = value;
    this.#rows++;
  }

  get isOrdered(): boolean {
    return this.#rows >= fewestRows && Math.max(this.#rises, this.#falls) >= orderedShare * (this.#rows - 1);
  }

  get isWhole(): boolean {
    return this.#whole;
  }

  /** 0, 1, 2 or 1, 2, 3, to the last row. */
  get countsRows(): boolean {
    return this.#counts && this.#rows >= fewestRows;
  }

  get mayBeJulianDates(): boolean {
    return this.#julianDates && !this.#whole;
  }
}

/** Two unnamed columns of a complex input may be a row counter and a real value. */
export function partsCheck(table: Table, input: string, numbers: Numbers): RowReader {
  const first = new Trend(numbers);
  return {
    take: () => first.take(),
    finish(): void {
      if (!first.countsRows) return;
      const [a, b] = numbers.columns.map((column) => pickFor(table, column));
      const fix = `pick ${input}=${b} if it does, or ${input}=${a}:${b} if it is the real part`;
      throw invalid(`column ${table.nameOf(numbers.columns[0])} may count the rows; ${fix}`);
    },
  };
}

/** The roles that a line names, in its order. Units in brackets do not count, and a phrase names none. */
function rolesIn(text: string): CurveInput[] {
  const words = text.replace(/\(.*?\)|\[.*?\]/g, '').match(/[\p{L}_]+/gu) ?? [];
  return isProse(words) ? [] : words.flatMap((word) => roleOf([word]) ?? []);
}

/** Text above the data that is no header, as when its names have spaces, may still give the columns another order. */
function checkPreamble(table: Table, timesAreOrdered: boolean): void {
  const lines = table.layout.preamble.map(({ line, text }) => ({ line, text: text.trim().slice(0, 1000) }));
  const namesCurve = (roles: CurveInput[]): boolean => roles.includes('times') && roles.includes('values');
  const heading = lines.findLast(({ text }) => namesCurve(rolesIn(text)));
  // Some formats give each column a line.
  const naming = heading ? [heading] : lines.filter(({ text }) => rolesIn(text).length > 0);
  const roles = naming.flatMap(({ text }) => rolesIn(text));
  if (!namesCurve(roles)) return;
  const timeIsLater = roles[0] !== 'times' && !timesAreOrdered;
  const thirdIsNoError =
    (roles.includes('errors') && roles.lastIndexOf('errors') < roles.lastIndexOf('values')) ||
    means([heading?.text ?? ''], 'aside');
  if (timeIsLater || (thirdIsNoError && table.columns.length === 3)) {
    const [{ line, text }] = naming;
    const doubt = `${quote(text)} is no header of ${table.columns.length} names, but suggests another order`;
    throw lineError(line, `${doubt} than time, value, error; ${askForPick}`);
  }
}

/** Refuses a curve whose first column may count the rows, or whose times seem to be in another column. */
export function curveOrderCheck(table: Table, curve: CurveColumns, numbers: Record<string, Numbers>): RowReader {
  const trends = Object.values(numbers).map((each) => ({ column: each.columns[0], trend: new Trend(each) }));
  const isUnnamed = (column: number): boolean => roleOf(table.labelsOf(column)) === undefined;
  // A comment such as "V magnitude, time in days" need not list the columns in their order.
  const isUnsure = (column: number): boolean => isUnnamed(column) || table.layout.headerInComment;
  return {
    take(): void {
      for (const { trend } of trends) trend.take();
    },
    finish(): void {
      const [times, values, errors] = [curve.times, curve.values, curve.errors].map((wanted) =>
        trends.find(({ column }) => column === wanted),
      );
      if (!times || !values) return;
      const { shortHeaderLine } = table.layout;
      if (shortHeaderLine !== undefined && !times.trend.isOrdered && !times.trend.mayBeJulianDates) {
        const fix = `remove it if column 1 is the time, or else pick ${pickForCurve(table, curve)}`;
        throw lineError(shortHeaderLine, `this may be a title, or a header that leaves out the row numbers; ${fix}`);
      }
      if (!isUnsure(times.column)) return;
      const asItStands = `${pickForCurve(table, curve)} if column ${table.nameOf(times.column)} is the time`;
      if (errors && isUnnamed(times.column) && isUnnamed(values.column) && times.trend.isWhole) {
        const nextMayBeTime = values.trend.isOrdered || (times.trend.countsRows && values.trend.mayBeJulianDates);
        if (nextMayBeTime || means(table.labelsOf(times.column), 'counter')) {
          const fix = `pick ${pickForCurve(table, { times: values.column, values: errors.column })} if it does`;
          throw invalid(`column ${table.nameOf(times.column)} may count or label the rows; ${fix}, or ${asItStands}`);
        }
      }
      if (trends.every(({ column }) => isUnnamed(column))) checkPreamble(table, times.trend.isOrdered);
      const rival = trends.find(({ column, trend }) => isUnsure(column) && trend.isOrdered);
      if (rival && !times.trend.isOrdered) {
        const doubt = `column ${table.nameOf(rival.column)} is in order, as times are, and column ${table.nameOf(times.column)} is not`;
        throw invalid(`${doubt}; ${askForPick}`);
      }
    },
  };
}
