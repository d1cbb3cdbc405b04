/** Which columns make a table's curves: those that are picked, then a known layout's, then those with usual names. */
import { findColumn } from '../scan/columns.js';
import { clockOf } from '../scan/numbers.js';
import { profileOf } from '../scan/profile.js';
import type { Table } from '../scan/table.js';
import { type Layout, layouts } from '../table/layouts.js';
import { errorNames, plainName, type Role, roleOf } from '../table/names.js';
import { oneCurve, type Selection } from '../table/selection.js';
import { invalid } from '../table/source.js';
import { checkOrder, offer, suggestByContent } from './order.js';
import { AmbiguousTable, type CurveInput, curveInputs, pickOf, type Reading } from './reading.js';

const mostColumns = 1000;

export interface Choice {
  reading: Reading;
  layout?: Layout | undefined;
  /** Columns that are not used, and that nothing is known of. */
  unknown: number[];
}

/** The columns that have not been given to an input yet. */
class FreeColumns {
  readonly #table: Table;
  readonly #names: Map<number, string>;
  readonly #errorNames: Set<string>;

  constructor(table: Table) {
    // A wider table is no survey's, and only what is picked from it is used.
    const columns = table.columns.length > mostColumns ? [] : table.columns;
    this.#table = table;
    this.#names = new Map(columns.map((column) => [column, plainName(table.labelOf(column))]));
    this.#errorNames = new Set(columns.flatMap((column) => errorNames(table.labelOf(column))));
  }

  take(columns: number[]): number[] {
    for (const column of columns) this.#names.delete(column);
    return columns;
  }

  named(names: string[]): number[] {
    return names.flatMap((wanted) => [...this.#names].filter(([, name]) => name === wanted).map(([column]) => column));
  }

  withRole(role: Role): number[] {
    return [...this.#names.keys()].filter((column) => roleOf(this.#table.labelOf(column)) === role);
  }

  errorsOf(values: number): number[] {
    const own = this.named(errorNames(this.#table.labelOf(values)));
    return own.length > 0 ? own : this.withRole('errors');
  }

  /** Without a usual name, and not named as another column's error. */
  get unknown(): number[] {
    const isKnown = (name: string): boolean => roleOf(name) !== undefined || this.#errorNames.has(name);
    return [...this.#names].filter(([, name]) => !isKnown(name)).map(([column]) => column);
  }
}

function pickedColumns(table: Table, { picks, isOneCurve }: Selection): Partial<Reading> {
  const reading: Partial<Reading> = {};
  for (const input of curveInputs) reading[input] = picks[input]?.map((name) => findColumn(table, input, name, picks));
  const { times, values, errors, ids } = reading;
  if ((times && ![1, 2].includes(times.length)) || (values && values.length !== 1) || (errors && errors.length > 1)) {
    throw invalid(
      'expected a pick of one column for the values and the errors, and for the times one, or a date and a time of day',
    );
  }
  if (isOneCurve && ids?.length) throw invalid(`expected a pick of ids or ${oneCurve}, got both`);
  if (isOneCurve) reading.ids = [];
  // A pick of both says all about the measurements.
  if (times && values) reading.errors ??= [];
  return reading;
}

/** Fills what is not picked. The layout's errors go only with its values. */
function applyLayout(layout: Layout, reading: Partial<Reading>, free: FreeColumns): void {
  const fill = (input: CurveInput, names: string[] | undefined, most = 1): void => {
    const columns = free.named(names ?? []).slice(0, most);
    if (columns.length > 0 || names?.length === 0) reading[input] ??= free.take(columns);
  };
  if (!reading.values) fill('errors', layout.errors);
  fill('times', [layout.times]);
  fill('values', [layout.values]);
  fill('ids', layout.ids);
  fill('bands', layout.bands, 3);
}

/** What the names suggest, where they leave a choice: the first time, the first value, and the error that goes with it. */
function suggestByName(table: Table, reading: Partial<Reading>, free: FreeColumns): string | undefined {
  const [times] = reading.times ?? free.withRole('times');
  const named = reading.values ?? free.withRole('values');
  const others = free.unknown.filter((column) => !profileOf(table, column).isText);
  const hasErrors = (column: number): boolean => free.named(errorNames(table.labelOf(column))).length > 0;
  const values = named.find(hasErrors) ?? named[0] ?? others.find(hasErrors) ?? others[0];
  const isSure = table.source.doubtfulHeader !== 'comment' || times < values;
  if (times === undefined || values === undefined || !isSure) return suggestByContent(table, table.columns);
  const errors = reading.errors ?? free.errorsOf(values).slice(0, 1);
  return pickOf(table, { times: reading.times ?? [times], values: [values], errors });
}

/** The times, values and errors that are still open: each by its one usual name, or else by its place. */
function applyNames(table: Table, reading: Partial<Reading>, free: FreeColumns, layout: Layout | undefined): void {
  const suggestion = suggestByName(table, reading, free);
  const refuse = (): Error =>
    offer(`expected columns of time, value and perhaps error, got ${table.description}`, suggestion);
  const only = (columns: number[]): number[] | undefined => {
    if (columns.length > 1) throw refuse();
    return columns.length === 1 ? free.take(columns) : undefined;
  };
  const isClock = (column: number): boolean => clockOf(table, column - 1) === column;
  const dates = table.columns.slice(0, mostColumns).filter((column) => clockOf(table, column) !== undefined);
  free.take(dates.map((column) => column + 1));
  reading.times ??= only(free.withRole('times').filter((column) => !isClock(column)));
  reading.values ??= only(free.withRole('values'));

  // A counter stays in line, so that the check of the order meets it.
  const unnamed = [...free.unknown, ...(reading.times ? [] : free.withRole('counters'))]
    .filter((column) => !profileOf(table, column).isText || table.columns.length === 2)
    .sort((a, b) => a - b);
  const inLine = [...unnamed];
  const next = (): number[] => {
    if (inLine.length === 0) throw refuse();
    return free.take(inLine.splice(0, 1));
  };
  reading.times ??= next();
  reading.values ??= next();
  const [[times], [values]] = [reading.times, reading.values];
  reading.errors ??= only(free.errorsOf(values));
  // Beside a usual name, a third column that is not named as an error is likely another measurement.
  const isAllByPlace = unnamed.includes(times) && unnamed.includes(values);
  if (!reading.errors && inLine.length === 1 && isAllByPlace) reading.errors = next();
  // A column that is left over may be what was taken by its place, or the errors.
  const tookByPlace = inLine.length < unnamed.length;
  if (inLine.length > 0 && (tookByPlace || (!reading.errors && !layout))) throw refuse();
  if (tookByPlace || table.source.doubtfulHeader)
    checkOrder(table, { times, values, errors: reading.errors?.[0] }, unnamed);
}

function idsByName(table: Table, free: FreeColumns): number[] {
  const named = free.withRole('ids');
  // Beside another, an `id` that counts the rows is no object's.
  const ids = named.length > 1 ? named.filter((column) => !profileOf(table, column).countsRows) : named;
  if (ids.length <= 1) return free.take(ids);
  const pick = pickOf(table, { ids: ids.slice(0, 1) });
  const names = ids.slice(0, 3).map((column) => table.quoted(column));
  throw new AmbiguousTable(
    `the columns ${names.join(' and ')} may each tell the curves apart; say which with a pick, such as ${pick}`,
    pick,
  );
}

export function chooseColumns(table: Table, selection: Selection): Choice {
  const free = new FreeColumns(table);
  const layout = layouts.find(({ marks, times, values }) =>
    [...marks, times, values].every((name) => free.named([name]).length === 1),
  );
  const reading = pickedColumns(table, selection);
  free.take(Object.values(reading).flatMap((columns) => columns ?? []));
  // A column by which rows are chosen describes them, and is not taken by its place.
  const tested = selection.conditions.map(({ column }) => findColumn(table, 'where', column, selection.picks));
  if (layout) applyLayout(layout, reading, free);
  if (!(reading.times && reading.values && reading.errors)) {
    if (reading.times || reading.values || table.columns.length > 3)
      free.take(tested.filter((column) => free.unknown.includes(column)));
    applyNames(table, reading, free, layout);
  }
  const { times = [], values = [], errors = [] } = reading;
  const clock = times.length === 1 ? clockOf(table, times[0]) : undefined;
  if (clock !== undefined) times.push(...free.take([clock]));
  const ids = reading.ids ?? idsByName(table, free);
  const bands = reading.bands ?? free.take(free.withRole('bands').slice(0, 3));
  return { reading: { times, values, errors, ids, bands }, layout, unknown: free.unknown };
}
