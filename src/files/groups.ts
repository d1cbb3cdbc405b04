/** Finds a column that splits a table's rows into several curves, such as a band, an instrument or a star's number. */
import { quote } from '../spec/errors.js';
import { isMissing, isNumber } from './cells.js';
import { invalid } from './columns.js';
import { means, roleOf } from './names.js';
import type { Numbers } from './numbers.js';
import { oneCurve } from './picks.js';
import type { Row } from './rows.js';
import type { RowReader, Table } from './table.js';

/** These two bound the memory. Of more columns, those at both ends are watched; of more groups, the first. */
const mostColumns = 1000;
const mostGroups = 256;
/** A number that has no more values than this is more likely a code than a measurement. */
const fewValues = 12;
/** The rows that make a curve. */
const fewestRows = 5;

/** Some rows, and the sum of their values. */
interface Group {
  rows: number;
  sum: number;
}

/** The rows of a table, by what they have in one column. */
class Grouping {
  readonly column: number;
  readonly groups = new Map<string, Group>();
  readonly filled: Group = { rows: 0, sum: 0 };
  /** How often the cell differs from the one above, and how often the time starts again as it does. */
  changes = 0;
  restarts = 0;
  #previous: string | undefined;

  constructor(column: number) {
    this.column = column;
  }

  take(cell: string, value: number, timeRestarts: boolean): void {
    if (this.#previous !== undefined && cell !== this.#previous) {
      this.changes++;
      if (timeRestarts) this.restarts++;
    }
    this.#previous = cell;
    this.filled.rows++;
    this.filled.sum += value;
    const group = this.groups.get(cell);
    if (group) {
      group.rows++;
      group.sum += value;
    } else if (this.groups.size < mostGroups) {
      this.groups.set(cell, { rows: 1, sum: value });
    }
  }
}

const countRows = (groups: Group[]): number => groups.reduce((count, { rows }) => count + rows, 0);

/** Reads each row after `times` and `values` have. Either may come from another file. */
export class GroupCheck implements RowReader {
  readonly #table: Table;
  readonly #times: Numbers | undefined;
  readonly #values: Numbers | undefined;
  readonly #groupings: Grouping[];
  readonly #guessedErrors: number | undefined;
  readonly #all: Group = { rows: 0, sum: 0 };
  #squares = 0;
  #firstValue: number | undefined;
  #previousTime = Number.NaN;

  /** `guessedErrors` is the column that only its position makes the errors. It may be a code for the curve. */
  constructor(table: Table, inputs: Record<string, Numbers>, guessedErrors?: number) {
    const used = new Set(Object.values(inputs).flatMap(({ columns }) => columns));
    const unused = table.columns.filter((column) => !used.has(column) || column === guessedErrors);
    this.#guessedErrors = guessedErrors;
    const watched = unused.filter((_, at) => at < mostColumns / 2 || at >= unused.length - mostColumns / 2);
    this.#table = table;
    this.#times = inputs.times;
    this.#values = inputs.values;
    this.#groupings = watched.map((column) => new Grouping(column));
  }

  take({ cells }: Row): void {
    const [time, latest] = [this.#times?.latest ?? Number.NaN, this.#values?.latest ?? 0];
    // Counted from the first value, so that a large mean does not cancel the variance.
    this.#firstValue ??= latest;
    const value = latest - this.#firstValue;
    this.#all.rows++;
    this.#all.sum += value;
    this.#squares += value ** 2;
    for (const grouping of this.#groupings) {
      if (grouping.column >= cells.length) break;
      if (cells[grouping.column] !== '') grouping.take(cells[grouping.column], value, time < this.#previousTime);
    }
    this.#previousTime = time;
  }

  /** Rows with an empty cell are a group too. */
  #groupsOf({ groups, filled }: Grouping): Map<string, Group> {
    const empty = { rows: this.#all.rows - filled.rows, sum: this.#all.sum - filled.sum };
    return empty.rows > 0 ? new Map([...groups, ['', empty]]) : groups;
  }

  /** An analysis of variance: the groups' means explain a tenth of the scatter, and far more than chance would. */
  #meansDiffer(groups: Group[]): boolean {
    const { rows, sum } = this.#all;
    const total = this.#squares - sum ** 2 / rows;
    const between = groups.reduce((all, group) => all + group.rows * (group.sum / group.rows - sum / rows) ** 2, 0);
    const within = Math.max(total - between, 0) / (rows - groups.length);
    return between > 0.1 * total && between / (groups.length - 1) > 20 * within;
  }

  #splits(grouping: Grouping): boolean {
    const byCell = this.#groupsOf(grouping);
    const groups = [...byCell.values()].sort((a, b) => b.rows - a.rows);
    if (groups.length < 2 || groups[0].rows < 2) return false;
    const cells = [...grouping.groups.keys()].filter((cell) => !isMissing(cell));
    const labels = this.#table.labelsOf(grouping.column);
    const isFew = groups.length <= fewValues;
    const isText = !cells.every(isNumber);
    const isWhole = cells.every((cell) => /^[-+]?\d+([.,]0*)?$/.test(cell));
    const isCondition = means(labels, 'condition');
    const meanRows = countRows(groups) / groups.length;
    // Real errors go with the values too, but are seldom a few whole numbers.
    const isErrors = grouping.column === this.#guessedErrors;
    if (isErrors && !(isFew && isWhole)) return false;
    if (means(labels, 'group') && !isCondition && (isFew || ((isText || isWhole) && meanRows >= 2))) return true;

    // Whatever the column's name: curves that follow each other, or that lie at different levels.
    const { changes, restarts } = grouping;
    if (changes > 0 && restarts >= 0.9 * changes && this.#all.rows >= fewestRows * changes && !isCondition) return true;
    // A second time or magnitude goes with the first, and tells no curves apart.
    if (meanRows < fewestRows || (roleOf(labels) !== undefined && !isCondition)) return false;
    const others = countRows(groups.slice(1));
    if ((isFew || ((isText || isWhole) && !isCondition)) && others >= 3 && this.#meansDiffer(groups)) return true;

    // Stars of one brightness show in nothing but the labels or codes themselves.
    const isCode = isText || (isWhole && (isFew || cells.every(({ length }) => length >= 6)));
    return isCode && !isCondition && !isErrors && cells.length > 0 && others >= fewestRows;
  }

  finish(): void {
    const splitting = this.#groupings.filter((grouping) => this.#splits(grouping));
    if (splitting.length === 0) return;
    const described = splitting.slice(0, 3).map((grouping) => {
      const cells = [...this.#groupsOf(grouping).keys()];
      const examples = cells.slice(0, 3).map(quote).join(', ') + (cells.length > 3 ? ' and more' : '');
      return `column ${this.#table.nameOf(grouping.column)} has ${examples}`;
    });
    const fix = `keep the rows of one in a file of their own, or, if all rows are one curve, add the pick ${oneCurve}`;
    throw invalid(`the rows may be several curves, since ${described.join(', and ')}; ${fix}`);
  }
}
