/** Which columns of a table make which input, by their names and the picks. */
import { quote, ServiceError } from '../spec/errors.js';
import { type CurveInput, curveInputs, means, roleOf } from './names.js';
import type { Picks } from './picks.js';
import type { Table } from './table.js';

export function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_array', detail);
}

/** The columns with this name, or failing that with this name in another case. */
function columnsNamed(table: Table, name: string): number[] {
  const matching = (same: (label: string) => boolean): number[] =>
    table.columns.filter((column) => table.layout.header.some((cells) => cells[column] && same(cells[column])));
  const exact = matching((label) => label === name);
  return exact.length > 0 ? exact : matching((label) => label.toLowerCase() === name.toLowerCase());
}

/** What to write in a pick for this column. */
export function pickFor(table: Table, column: number): string {
  const [label = ''] = table.labelsOf(column);
  return /^[\w.-]{1,60}$/.test(label) && columnsNamed(table, label).length === 1 ? label : String(column + 1);
}

/** Whether the row numbers are all that could be the times. */
function hasNoOtherTimes(table: Table): boolean {
  const isMeasured = (column: number): boolean => (roleOf(table.labelsOf(column)) ?? 'times') !== 'times';
  return table.columns.length === 1 || table.columns.every(isMeasured);
}

/** A column by its name, or by its number from 1 as the file has it. */
export function findColumn(table: Table, input: string, name: string, picks: Picks): number {
  const { width, indexed } = table.layout;
  const named = columnsNamed(table, name);
  const isNumber = /^[1-9]\d*$/.test(name) && Number(name) <= width;
  // pandas names columns 0, 1, 2. Only a pick that has the 0 surely counts as it does.
  if (isNumber && table.labelsOf(table.columns[0])[0] === '0' && !Object.values(picks).flat().includes('0')) {
    const fix = 'give the columns names that are not numbers, and pick those';
    throw invalid(`${quote(name)} may be a column's name or its number, since the names count from 0; ${fix}`);
  }
  if (named.length === 1) return named[0];
  if (named.length > 0 || !isNumber) throw invalid(`expected one column ${quote(name)}, got ${table.description}`);
  if (indexed && name === '1' && !(input === 'times' && hasNoOtherTimes(table))) {
    const fix = `pick among ${table.description}, whose numbers start at 2, or name column 1 in the header to use it`;
    throw invalid(`column 1 holds the row numbers that pandas and R add; ${fix}`);
  }
  return Number(name) - 1;
}

/** The columns that are named as real and imaginary parts. Two that are named otherwise may be magnitude and phase. */
export function namedParts(table: Table, input: string): number[] | undefined {
  if (table.layout.header.length === 0) return undefined;
  const [real, imag] = (['real', 'imag'] as const).map((part) =>
    table.columns.filter((column) => means(table.labelsOf(column), part)),
  );
  if (real.length === 1 && imag.length === 1 && real[0] !== imag[0]) return [real[0], imag[0]];
  const [first, second] = table.columns;
  if (table.columns.length !== 2 || table.labelsOf(second).length === 0) return undefined;
  const fix = `if they are, say so with the pick ${input}=${pickFor(table, first)}:${pickFor(table, second)}`;
  throw invalid(`expected two columns to be the real and imaginary parts, got ${table.description}; ${fix}`);
}

export type CurveColumns = Partial<Record<CurveInput, number>>;

export function pickForCurve(table: Table, curve: CurveColumns): string {
  return Object.entries(curve)
    .map(([input, column]) => `${input}=${pickFor(table, column)}`)
    .join();
}

/** The advice when nothing tells which column is which. An example with numbers would be followed, right or not. */
export const askForPick = 'say which is which with a pick, in the form times=COLUMN,values=COLUMN,errors=COLUMN';

function kindOf(table: Table, column: number): string | undefined {
  return table
    .labelsOf(column)[0]
    .toLowerCase()
    .match(/mag|flux/)?.[0];
}

/** Whether an error is of the values' kind: that of a flux does not go with a magnitude. */
function isErrorOf(table: Table, values: number, errors: number): boolean {
  const [kind, errorKind] = [kindOf(table, values), kindOf(table, errors)];
  return !kind || !errorKind || kind === errorKind;
}

/** The pick that the names suggest: the first time, a value, and the error that goes with it. */
function adviseOnCurve(table: Table, named: Record<CurveInput, number[]>): string {
  const [times] = named.times;
  // Beside a magnitude or a flux, "y" is a position and "count" a number of exposures.
  const values = named.values.find((column) => kindOf(table, column)) ?? named.values.at(0);
  if (times === undefined || values === undefined) return askForPick;
  // A comment such as "flux time plot" may be a title.
  if (table.layout.headerInComment && values < times && named.errors.length === 0) return askForPick;
  const fitting = named.errors.filter((column) => isErrorOf(table, values, column));
  const errors = fitting.length === 1 ? fitting[0] : fitting.find((column) => column === values + 1);
  const pick = pickForCurve(table, { times, values, ...(errors !== undefined && { errors }) });
  return `name the ones to use with a pick, such as ${pick}`;
}

/** A light curve's columns: by their names where those are known, and otherwise in the order time, value, error. */
export function curveColumns(table: Table): CurveColumns {
  const { columns, layout } = table;
  const roles = layout.header.length > 0 ? columns.map((column) => roleOf(table.labelsOf(column))) : [];
  const withRole = (role: CurveInput): number[] => columns.filter((_, at) => roles[at] === role);
  const named = { times: withRole('times'), values: withRole('values'), errors: withRole('errors') };
  const refuse = (): ServiceError =>
    invalid(
      `expected columns of time, value and perhaps error, got ${table.description}; ${adviseOnCurve(table, named)}`,
    );
  if (curveInputs.every((role) => named[role].length === 1)) {
    const [[times], [values], [errors]] = [named.times, named.values, named.errors];
    if (!isErrorOf(table, values, errors)) throw refuse();
    return { times, values, errors };
  }
  if (columns.length < 2 || columns.length > 3) throw refuse();

  const wanted = curveInputs.slice(0, columns.length);
  const unnamed = wanted.filter((role) => !roles.includes(role));
  const chosen = columns.map((_, at) => roles[at] ?? unnamed.shift());
  // A comment such as "my time plot" may have a name in it by chance.
  const mayBeProse = layout.headerInComment && named.values.length === 0;
  // A third column that is named, but not as an error, may be an air mass or a weight.
  const third = table.labelsOf(columns[2]);
  const doubtfulErrors =
    columns.length === 3 &&
    named.errors.length === 0 &&
    ((roles.some(Boolean) && !mayBeProse) || means(third, 'condition') || means(third, 'group'));
  const doubtfulOrder = mayBeProse && chosen.some((role, at) => role !== wanted[at]);
  const doubtfulTimes = named.times.length === 0 && means(table.labelsOf(columns[chosen.indexOf('times')]), 'aside');
  if (doubtfulErrors || doubtfulOrder || doubtfulTimes || wanted.some((role) => !chosen.includes(role))) throw refuse();
  return Object.fromEntries(chosen.map((role, at) => [role, columns[at]]));
}
