/** Reads inputs that are some of a table's columns, side by side. No row is left out for a bad value. */
import { operations } from '../../spec/operations/index.js';
import { findColumn, pickFor } from '../scan/columns.js';
import { rowTests } from '../scan/conditions.js';
import { numberColumn } from '../scan/numbers.js';
import { profileOf } from '../scan/profile.js';
import type { Table } from '../scan/table.js';
import { npyOf, type TableArray } from '../scan/table-array.js';
import type { Picks, Selection } from '../table/selection.js';
import { invalid } from '../table/source.js';
import type { Spool } from '../table/spool.js';
import type { Cells } from './scanner.js';

const scanner = new URL('scanner.js', import.meta.url).href;
const complexInputs = operations.flatMap(({ inputs }) => Object.keys(inputs).filter((name) => inputs[name].complex));
const partNames = [/real|(^|[^a-z])re([^a-z]|$)|^i$/i, /imag|(^|[^a-z])im([^a-z]|$)|^q$/i];
/** Of a wider input, a job's record names only the first. */
const mostNamedColumns = 16;

/** The columns of an input that may be complex. Two that are not named as its parts may be magnitude and phase. */
function complexColumns(table: Table, input: string): number[] {
  const [real, imag] = partNames.map((part) =>
    table.columns.filter((column) => table.source.columns[column].labels.some((label) => part.test(label))),
  );
  if (real.length === 1 && imag.length === 1 && real[0] !== imag[0]) return [real[0], imag[0]];
  if (table.columns.length !== 2) return table.columns;
  const [first, second] = table.columns;
  const both = `${input}=${pickFor(table, first)}:${pickFor(table, second)}`;
  if (table.labelOf(second) !== undefined) {
    const fix = `if they are, say so with the pick ${both}`;
    throw invalid(`expected two columns to be the real and imaginary parts, got ${table.description}; ${fix}`);
  }
  if (!profileOf(table, first).countsRows) return table.columns;
  const fix = `pick ${input}=${pickFor(table, second)} if it does, or ${both} if it is the real part`;
  throw invalid(`column ${table.quoted(first)} may count the rows; ${fix}`);
}

/** An input's picked columns, or else the whole table. */
export function columnsOf(table: Table, input: string, picks: Picks): number[] {
  const picked = picks[input]?.map((name) => findColumn(table, input, name, picks));
  if (picked?.length === 0) throw invalid(`expected a column after ${input}= in the pick, got none`);
  return picked ?? (complexInputs.includes(input) ? complexColumns(table, input) : table.columns);
}

/** Where a piece's cells are in the spool. The imaginary parts, if any, follow the real ones. */
interface Block {
  position: number;
  realCount: number;
  imagCount: number;
}

async function* valuesOf(spool: Spool, blocks: Block[], complex: boolean): AsyncIterable<ArrayBufferView> {
  for (const { position, realCount, imagCount } of blocks) {
    const parts = new Float64Array((await spool.read(position, 8 * (realCount + imagCount))).buffer);
    if (!complex) yield parts;
    else yield new Float64Array(2 * realCount).map((_, at) => parts[(at >> 1) + (at % 2) * realCount] ?? 0);
  }
}

/** One column is a vector and several are a matrix, but two columns of an input that may be complex are its parts. */
function npyOfBlocks(input: string, width: number, spool: Spool, blocks: Block[]): TableArray['npy'] {
  const rows = blocks.reduce((sum, { realCount }) => sum + realCount, 0) / width;
  if (rows === 0) throw invalid('expected rows that meet the conditions of `where`, got none');
  const hasComplexCells = blocks.some(({ imagCount }) => imagCount > 0);
  const areParts = width === 2 && complexInputs.includes(input) && !hasComplexCells;
  const shape = areParts || width === 1 ? [rows] : [rows, width];
  return npyOf(areParts || hasComplexCells ? '<c16' : '<f8', shape, valuesOf(spool, blocks, hasComplexCells));
}

export async function readMatrices(
  table: Table,
  columns: Record<string, number[]>,
  selection: Selection,
  spool: Spool,
): Promise<Record<string, TableArray>> {
  const inputs = Object.values(columns).map((each) => each.map((column) => numberColumn(table, column)));
  const tests = rowTests(table, selection);
  const used = [...inputs.flat(), ...tests.map(({ source }) => source)].map(({ column }) => column);
  const blocks = inputs.map((): Block[] => []);
  for await (const { result } of table.scan<Cells[]>(used, scanner, { inputs, tests })) {
    for (const [at, { real, imag }] of result.entries()) {
      blocks[at].push({ position: await spool.append(real), realCount: real.length, imagCount: imag?.length ?? 0 });
      if (imag) await spool.append(imag);
    }
  }
  return Object.fromEntries(
    Object.entries(columns).map(([input, own], at) => {
      const origin = { columns: own.slice(0, mostNamedColumns).map((column) => table.nameOf(column)) };
      return [input, { npy: npyOfBlocks(input, own.length, spool, blocks[at]), origin }];
    }),
  );
}
