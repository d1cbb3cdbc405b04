/** An operation's inputs as the command line names them: files, stored arrays, and the columns of one table. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ArrayInput, FileInput } from '../../client/arrays.js';
import { flagOf } from '../../config/load.js';
import { pickHelp, whereHelp } from '../../files/picks.js';
import { isCfl } from '../../formats/cfl.js';
import { isId } from '../../spec/fields.js';
import type { Operation } from '../../spec/operation.js';
import { UsageError } from './exit.js';
import type { Flags } from './flags.js';
import { joinedByCommas } from './values.js';

interface Inputs {
  inputs: Record<string, ArrayInput>;
  data?: FileInput;
  pick?: string;
  where?: string;
}

/** Where its kind of number says too little of an input. */
const inputHelp: Record<string, string> = {
  ids: "Which curve each row belongs to, such as a column of objects' names",
  bands: 'Which band or instrument each row is from; each gets a mean of its own. A colon joins columns',
  offsets: 'Where each curve starts in arrays that are sorted by curve, and where the last ends',
  sensitivities: "The coils' maps",
  initial: 'The image to start from',
  prior: 'The image that --regularization pulls towards',
  model: 'An image whose visibilities are subtracted first',
};

export function addInputFlags(command: Command, operation: Operation): void {
  command.optionsGroup('Inputs, each a file, the id of a stored array, or the name of a column or array in [file]:');
  for (const [name, { optional, complex }] of Object.entries(operation.inputs)) {
    const help = inputHelp[name] ?? (complex ? 'Real or complex' : 'Real');
    command.option(`${flagOf(name)} <input>`, `${help}${optional ? '; optional' : ''}`);
  }
  command.option('--pick <input=name,…>', pickHelp, joinedByCommas);
  command.option('--where <condition,…>', whereHelp, joinedByCommas);
}

function pathOf(text: string, folder = '.'): string {
  return text === '-' ? '/dev/stdin' : resolve(folder, text);
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === false || isCfl(path);
}

/** `-` is standard input. */
export function fileInput(text: string, folder?: string): FileInput {
  const path = pathOf(text, folder);
  if (!isFile(path)) throw new UsageError(`There is no file ${path}`);
  return { path };
}

export function arrayInput(text: string, folder?: string): ArrayInput {
  return isId(text) ? { id: text } : fileInput(text, folder);
}

export function inputsOf(operation: Operation, data: string | undefined, flags: Flags): Inputs {
  const texts = flags as Record<string, string | undefined>;
  if (data && isCfl(data)) {
    throw new UsageError(`${data} is one array of BART's, so say which input it is, as in --nodes traj --samples ksp`);
  }
  const inputs: Record<string, ArrayInput> = {};
  const picks = texts.pick ? [texts.pick] : [];
  for (const [name, { optional }] of Object.entries(operation.inputs)) {
    const text = texts[name];
    if (text === undefined) {
      if (optional || data) continue;
      throw new UsageError(`${operation.name} needs ${flagOf(name)}, or one file that holds its inputs`);
    }
    if (data && !isId(text) && !isFile(pathOf(text))) picks.push(`${name}=${text}`);
    else inputs[name] = arrayInput(text);
  }
  return { inputs, pick: picks.join() || undefined, where: texts.where, ...(data && { data: fileInput(data) }) };
}
