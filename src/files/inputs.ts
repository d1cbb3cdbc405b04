/** Reads a job's inputs from a table, in one pass, with the checks that stop a wrong reading. */
import { inside } from '../spec/errors.js';
import { operations } from '../spec/operations/index.js';
import { curveColumns, findColumn, namedParts } from './columns.js';
import { GroupCheck } from './groups.js';
import { roleOf } from './names.js';
import { Numbers } from './numbers.js';
import { curveOrderCheck, partsCheck } from './order.js';
import type { Picks } from './picks.js';
import type { RowReader, Table } from './table.js';

/** For each input, the pieces of its .npy file. */
export type NpyFiles = Record<string, Generator<Buffer>>;

export interface ReadOptions {
  /** Refuse rows that may be several curves. */
  checkGroups: boolean;
  /** An error about one input names its field of the spec. */
  inField?: boolean;
}

const complexInputs = operations.flatMap(({ inputs }) => Object.keys(inputs).filter((name) => inputs[name].complex));

function forInput<Result>(name: string, { inField }: ReadOptions, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw inField ? inside(`inputs.${name}`, error) : error;
  }
}

function readerFor(name: string, reader: RowReader, options: ReadOptions): RowReader {
  return {
    take: (row) => forInput(name, options, () => reader.take(row)),
    finish: () => forInput(name, options, () => reader.finish()),
  };
}

/** One column is a vector and several are a matrix, but two columns of an input that may be complex are its parts. */
function toNpy(name: string, numbers: Numbers): Generator<Buffer> {
  return numbers.toNpy(numbers.columns.length === 2 && complexInputs.includes(name) && !numbers.hasComplexCells);
}

async function read(
  table: Table,
  inputs: Record<string, Numbers>,
  checks: RowReader[],
  options: ReadOptions,
): Promise<NpyFiles> {
  const entries = Object.entries(inputs);
  const reading = table.read([...entries.map(([name, numbers]) => readerFor(name, numbers, options)), ...checks]);
  // A fault in the rows of one input's file is that input's.
  await reading.catch((error) => {
    const isUnplaced = options.inField && entries.length === 1 && !error.field;
    throw isUnplaced ? inside(`inputs.${entries[0][0]}`, error) : error;
  });
  return Object.fromEntries(entries.map(([name, numbers]) => [name, toNpy(name, numbers)]));
}

/** Each input that `picks` names: from its picked columns, or else from the whole table. */
export async function readInputs(table: Table, picks: Picks, options: ReadOptions): Promise<NpyFiles> {
  const inputs: Record<string, Numbers> = {};
  const checks: RowReader[] = [];
  for (const [name, picked] of Object.entries(picks)) {
    const complex = complexInputs.includes(name);
    const columns = forInput(name, options, () =>
      picked
        ? picked.map((each) => findColumn(table, name, each, picks))
        : complex
          ? namedParts(table, name)
          : undefined,
    );
    inputs[name] = new Numbers(table, columns ?? table.columns);
    if (complex && !columns && table.columns.length === 2) checks.push(partsCheck(table, name, inputs[name]));
  }
  if (options.checkGroups && (inputs.times || inputs.values)) checks.push(new GroupCheck(table, inputs));
  return read(table, inputs, checks, options);
}

/** Those of a light curve's inputs that are `wanted`, from the columns that their names or their order give. */
export async function readCurve(table: Table, wanted: string[], options: ReadOptions): Promise<NpyFiles> {
  const curve = curveColumns(table);
  const columns = Object.entries(curve).filter(([name]) => wanted.includes(name));
  const inputs = Object.fromEntries(columns.map(([name, column]) => [name, new Numbers(table, [column])]));
  const checks = [curveOrderCheck(table, curve, inputs)];
  const guessedErrors = curve.errors !== undefined && !roleOf(table.labelsOf(curve.errors)) ? curve.errors : undefined;
  if (options.checkGroups) checks.push(new GroupCheck(table, inputs, guessedErrors));
  return read(table, inputs, checks, options);
}
