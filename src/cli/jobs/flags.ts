/** An operation's flags, made from its schema. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ArrayInput, FileInput } from '../../client/arrays.js';
import type { JobRequest } from '../../client/types.js';
import { flagOf } from '../../config/load.js';
import { isId } from '../../spec/fields.js';
import type { Operation } from '../../spec/operation.js';
import { UsageError } from './exit.js';

interface Field {
  type?: string;
  enum?: unknown[];
  description?: string;
}

export type Flags = Record<string, unknown>;

export function toNumber(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('Expected a number.');
  return Number(text);
}

const toNumbers = (text: string): number[] => text.split(/[x,]/).map(toNumber);

function toGrid(text: string): object {
  const [start, step, count, ...rest] = text.split(',').map(toNumber);
  if (count === undefined || rest.length > 0) throw new InvalidArgumentError('Expected START,STEP,COUNT.');
  return { start, step, count };
}

/** The fields that are more than one word. */
const compoundFlags: Record<string, () => Option[]> = {
  modes: () => [new Option('--modes <sizes>', 'The modes on each axis, such as 256x256').argParser(toNumbers)],
  period: () => [
    new Option('--period <lengths>', "The period in the nodes' own unit, such as 10, or 10,20 for each axis").argParser(
      (text) => (/[x,]/.test(text) ? toNumbers(text) : toNumber(text)),
    ),
  ],
  window: () => [
    new Option('--gaussian <m>', "CUNFFT's Gaussian window with this cut-off, in place of a tolerance").argParser(
      toNumber,
    ),
  ],
  frequencies: () => [
    new Option('--max-frequency <f>', 'Search up to this, in cycles per unit of time')
      .argParser(toNumber)
      .conflicts('frequencies'),
    new Option('--frequencies <start,step,count>', 'Search on this grid').argParser(toGrid),
  ],
};

function simpleFlag(name: string, { type, enum: choices, description = '' }: Field): Option {
  if (type === 'boolean') return new Option(flagOf(name), description);
  const option = new Option(`${flagOf(name)} <${choices?.join('|') ?? type}>`, description);
  return type === 'string' ? option : option.argParser(toNumber);
}

function fieldsOf({ schema }: Operation): [string, Field][] {
  return Object.entries(schema.properties as Record<string, Field>).filter(
    ([name]) => name !== 'operation' && name !== 'inputs',
  );
}

export function addOperationFlags(command: Command, operation: Operation, pickHelp: string): void {
  command.optionsGroup('Inputs, each a .npy or .npz file, a text table, or the id of a stored array:');
  for (const [name, { optional, complex }] of Object.entries(operation.inputs)) {
    command.option(`${flagOf(name)} <file>`, `${complex ? 'Real or complex' : 'Real'}${optional ? '; optional' : ''}`);
  }
  command.option('--pick <input=name,…>', pickHelp);
  command.optionsGroup('Settings:');
  for (const [name, field] of fieldsOf(operation)) {
    for (const option of compoundFlags[name]?.() ?? [simpleFlag(name, field)]) command.addOption(option);
  }
}

/** `-` is standard input. */
export function fileInput(text: string, folder = '.'): FileInput {
  const path = text === '-' ? '/dev/stdin' : resolve(folder, text);
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file || file.isDirectory()) throw new UsageError(`There is no file ${path}`);
  return { path };
}

export function arrayInput(text: string, folder?: string): ArrayInput {
  return isId(text) ? { id: text } : fileInput(text, folder);
}

export function requestOf(operation: Operation, data: string | undefined, flags: Flags): JobRequest {
  const { gaussian, maxFrequency, pick } = flags;
  const values: Flags = {
    ...flags,
    ...(gaussian !== undefined && { window: { kind: 'gaussian', cutOff: gaussian } }),
    ...(maxFrequency !== undefined && { frequencies: { max: maxFrequency } }),
  };
  const fields = Object.fromEntries(fieldsOf(operation).map(([name]) => [name, values[name]]));
  if ('frequencies' in fields && !fields.frequencies) {
    throw new UsageError('Say where to search, with --max-frequency or --frequencies; a guessed range misses periods');
  }
  try {
    // Before a private service is started for nothing, or a large file is sent.
    operation.check(JSON.parse(JSON.stringify({ operation: operation.name, ...fields })));
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/^\w+/, flagOf));
  }
  const given = Object.keys(operation.inputs).filter((name) => flags[name] !== undefined);
  const missing = Object.keys(operation.inputs).find(
    (name) => !operation.inputs[name].optional && !given.includes(name),
  );
  if (missing && !data)
    throw new UsageError(`${operation.name} needs ${flagOf(missing)}, or one file that holds its inputs`);
  const inputs = Object.fromEntries(given.map((name) => [name, arrayInput(String(flags[name]))]));
  return { operation: operation.name, ...fields, inputs, pick, ...(data && { data: fileInput(data) }) } as JobRequest;
}
