/** Which columns of a table make which input. */
import type { ArrayValues } from '../arrays/values.js';
import { quote, ServiceError } from '../spec/errors.js';
import type { Table } from './table.js';

const patterns = {
  real: /real|(^|[^a-z])re([^a-z]|$)|^i$/i,
  imag: /imag|(^|[^a-z])im([^a-z]|$)|^q$/i,
  errors: /err|sigma|unc|std|^e_|_e$|^d_?(y|m|f|mag|flux|rv)$|^sig|σ|±/i,
  times: /time|jd|date|epoch|day|^t([^a-z]|$)/i,
  group: /band|filt|obj|name|star|source|target|curve|id$|^id/i,
  values: /mag|flux|val|vel|rate|count|^(y|rv)([^a-z]|$)/i,
};

function invalid(detail: string): ServiceError {
  return new ServiceError('invalid_array', detail);
}

function isLabelled(table: Table, column: number, role: keyof typeof patterns): boolean {
  return table.layout.labels[column].some((label) => patterns[role].test(label));
}

/** The one column for each role, if their names leave no doubt. */
function labelledColumns<Role>(
  table: Table,
  roles: readonly Role[],
  has: (column: number, role: Role) => boolean,
): number[] | undefined {
  const found = roles.map((role) => table.columns.filter((column) => has(column, role)));
  return found.every(({ length }) => length === 1) && new Set(found.flat()).size === roles.length
    ? found.flat()
    : undefined;
}

/** A column by its name, in any case, or by its number from 1. */
export function findColumn(table: Table, name: string): number {
  const { labels, width } = table.layout;
  const matching = (same: (label: string) => boolean): number[] =>
    table.columns.filter((column) => labels[column].some(same));
  const exact = matching((label) => label === name);
  const named = exact.length > 0 ? exact : matching((label) => label.toLowerCase() === name.toLowerCase());
  if (named.length === 1) return named[0];
  if (named.length === 0 && /^[1-9]\d*$/.test(name) && Number(name) <= width) return Number(name) - 1;
  throw invalid(`expected one column ${quote(name)}, got ${table.description}`);
}

/** The columns that are named as real and imaginary parts. Two that are named otherwise may be magnitude and phase. */
function namedParts(table: Table, input: string): number[] | undefined {
  const parts = labelledColumns(table, ['real', 'imag'] as const, (column, role) => isLabelled(table, column, role));
  const [first, second, third] = table.columns;
  if (parts || third !== undefined || !table.layout.labels[second]?.length) return parts;
  const fix = `if they are, say so with the pick ${input}=${first + 1}:${second + 1}`;
  throw invalid(`expected two columns to be the real and imaginary parts, got ${table.description}; ${fix}`);
}

/** One column is a vector and several are a matrix, but two columns of an input that may be complex are its parts. */
export async function readInput(
  table: Table,
  input: { name: string; complex: boolean },
  picked?: number[],
): Promise<ArrayValues> {
  const columns = picked ?? (input.complex ? namedParts(table, input.name) : undefined) ?? table.columns;
  const values = await table.read(columns);
  const shape = values.shape.slice(0, 1);
  if (columns.length === 1) return { ...values, shape };
  if (columns.length > 2 || !input.complex || values.imag) return values;
  const [real, imag] = [0, 1].map((part) => values.real.filter((_, index) => index % 2 === part));
  return { shape, real, imag };
}

const curveInputs = ['times', 'values', 'errors'] as const;

/** A light curve's columns: by their names where those are known, and otherwise in the order time, value, error. */
export function curveColumns(table: Table): Record<string, number[]> {
  const { columns } = table;
  // "mag_err" is an error and "count time" a time, so the order matters.
  const roles = columns.map((column) =>
    (['errors', 'times', 'values'] as const).find((role) => isLabelled(table, column, role)),
  );
  const named = labelledColumns(table, curveInputs, (column, role) => roles[column - columns[0]] === role);
  // With a column such as "band" or "object", the rows may be several curves.
  if (named && !columns.some((column) => !named.includes(column) && isLabelled(table, column, 'group'))) {
    return Object.fromEntries(named.map((column, at) => [curveInputs[at], [column]]));
  }
  const wanted = curveInputs.slice(0, columns.length);
  const unnamed = wanted.filter((role) => !roles.includes(role));
  // A third column that is named, but not as an error, may be an air mass or a weight.
  const doubtful = unnamed.includes('errors') && roles.some(Boolean) && !table.layout.labelsInComment;
  const chosen = roles.map((role) => role ?? unnamed.shift());
  if (columns.length < 2 || columns.length > 3 || doubtful || wanted.some((role) => !chosen.includes(role))) {
    const fix = 'name the ones to use with a pick, such as times=1,values=2,errors=3';
    throw invalid(`expected columns of time, value and perhaps error, got ${table.description}; ${fix}`);
  }
  return Object.fromEntries(chosen.map((role, at) => [role, [columns[at]]]));
}
