/** Which input a file is likely to be, and for which operation. The form shows each guess, and the user can change it. */
import {
  type Attachment,
  arrayOf,
  givenBy,
  inputNames,
  isTable,
  operations,
  severalInputs,
  takesCurves,
} from './draft.js';
import { formatPicks, type Picks } from './picks.js';
import type { Operation } from './schema.js';
import { inputAliases } from './wording.js';

interface Described {
  name: string;
  shape: number[];
  dtype: string;
}

/** Of the words of a name, the last that stands for an input counts: mag_err.npy holds errors. */
function inputNamed(name: string): string | undefined {
  const words = name
    .toLowerCase()
    .replace(/\.\w+$/, '')
    .split(/[^a-z]+/);
  const inputOf = (word: string): string[] =>
    inputNames().filter((input) => input === word || inputAliases[input]?.includes(word));
  return words.flatMap(inputOf).at(-1);
}

const isComplex = ({ dtype }: Described): boolean => dtype.startsWith('complex');
const mayBeNodes = (array: Described): boolean =>
  !isComplex(array) && array.shape.length > 1 && array.shape[array.shape.length - 1] <= 3;

function inputShaped(array: Described, nodes: Described | undefined): string | undefined {
  if (mayBeNodes(array)) return 'nodes';
  if (!nodes) return isComplex(array) ? 'samples' : undefined;
  const points = nodes.shape.length > 1 ? nodes.shape.slice(0, -1) : nodes.shape;
  if (String(array.shape.slice(-points.length)) === String(points)) return isComplex(array) ? 'samples' : undefined;
  return array.shape.length === nodes.shape.at(-1) ? 'coefficients' : undefined;
}

function inputOf(array: Described, others: Described[]): string | undefined {
  const nodes = others.find(({ name }) => inputNamed(name) === 'nodes') ?? others.find(mayBeNodes);
  const [named, shaped] = [inputNamed(array.name), inputShaped(array, nodes)];
  // "Image" is also the everyday word for coefficients.
  return named === 'image' && (nodes || isComplex(array)) ? 'coefficients' : (named ?? shaped);
}

/** For a table of complex samples at nodes, such as `x,y,re,im`. */
function pickOfColumns(names: string[]): string {
  const [nodes, samples] = [
    [/^k?x$/i, /^k?y$/i, /^k?z$/i],
    [/^re(al)?$/i, /^im(ag)?$/i],
  ].map((patterns) => patterns.flatMap((pattern) => names.find((name) => pattern.test(name)) ?? []));
  return nodes.length > 0 && samples.length === 2
    ? formatPicks({ nodes: nodes.join(':'), samples: samples.join(':') })
    : '';
}

/** The picks for the columns or arrays that the service would not find by itself. */
export function guessPick({ summary }: Attachment): string {
  if (summary?.table) return pickOfColumns(summary.table.columns.map(({ name }) => name));
  const arrays = summary?.format === 'npz' ? (summary.arrays ?? []) : [];
  const picks: Picks = {};
  for (const array of arrays) {
    const input = inputOf(array, arrays);
    if (input && !arrays.some(({ name }) => name === input)) picks[input] ??= array.name;
  }
  return formatPicks(picks);
}

export function guessRole(attachment: Attachment, others: Attachment[]): string {
  const array = arrayOf(attachment);
  if (array)
    return (
      inputOf(
        array,
        others.flatMap((each) => arrayOf(each) ?? []),
      ) ?? ''
    );
  const named = inputNamed(attachment.name);
  const { table, curve } = attachment.summary ?? {};
  if (table?.columns.length === 1 || (/\.npy$/i.test(attachment.name) && !table)) return named ?? '';
  // flux.csv with two or three columns is a curve, and not just its values.
  const isOneInput = named && isTable(attachment) && !(curve && named in curve.columns);
  return isOneInput ? named : severalInputs;
}

/** The current operation if it takes all that has arrived, and else the one that fits best. */
export function guessOperation(current: Operation, arrived: Attachment[], all: Attachment[]): Operation {
  const taken = (operation: Operation, attachments: Attachment[]): Set<string> =>
    new Set(attachments.flatMap((each) => Object.keys(givenBy(each, operation))));
  const missing = (operation: Operation): number =>
    Object.entries(operation.inputs).filter(([name, { optional }]) => !optional && !taken(operation, all).has(name))
      .length;
  const [best] = operations.value.toSorted(
    (a, b) => taken(b, arrived).size - taken(a, arrived).size || missing(a) - missing(b),
  );
  if (taken(best, arrived).size > taken(current, arrived).size) return best;
  // A table whose columns have yet to be picked is most often a curve.
  const hasTable = arrived.some((each) => each.role === severalInputs && isTable(each) && !each.problem);
  const forCurves = operations.value.find(takesCurves) ?? current;
  return hasTable && taken(current, arrived).size === 0 ? forCurves : current;
}
