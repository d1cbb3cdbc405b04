/** Shape rules that operations share. */
import { type ArrayLayout, elementCount, formatShape } from './dtype.js';
import { fieldError, type ServiceError } from './errors.js';

export function shapeError(input: string, expected: string, { shape }: ArrayLayout, remark = ''): ServiceError {
  const detail = `expected ${expected}, got the shape ${formatShape(shape)}${remark}`;
  return fieldError('shape_mismatch', `inputs.${input}`, detail);
}

export interface Points {
  dimensions: number;
  /** The axes that count the points. */
  axes: number[];
  count: number;
}

/** Reads (…, d) as points in d dimensions, and (M,) as points on a line, after `skipped` axes. */
export function pointsOf(input: string, array: ArrayLayout, skipped = 0): Points {
  const shape = array.shape.slice(skipped);
  const [axes, dimensions] = shape.length === 1 ? [shape, 1] : [shape.slice(0, -1), shape.at(-1) ?? 0];
  if (dimensions < 1 || dimensions > 3)
    throw shapeError(input, '(M,) or (…, d), with d = 1, 2 or 3 as the last axis', array);
  return { dimensions, axes, count: elementCount(axes) };
}

/** One axis that an array must have, and what its length comes from. */
export interface Axis {
  length: number;
  source: string;
}

export function axesOf(lengths: number[], source: string): Axis[] {
  return lengths.map((length) => ({ length, source }));
}

function describe(axes: Axis[]): string {
  const sources = new Set(axes.map(({ source }) => source));
  return `${formatShape(axes.map(({ length }) => length))}, to match ${[...sources].join(' and ')}`;
}

/** Throws, and names the first axis that differs, unless the array has these from its axis `start` on. */
function checkRun(input: string, array: ArrayLayout, start: number, axes: Axis[], expected: string): void {
  const wrong = axes.findIndex(({ length }, axis) => array.shape[start + axis] !== length);
  if (wrong < 0) return;
  const place = start + wrong;
  throw shapeError(
    input,
    expected,
    array,
    `, whose axis ${place} has ${array.shape[place]} in place of ${axes[wrong].length}`,
  );
}

/** Checks that an array has these axes and no others. */
export function checkAxes(input: string, array: ArrayLayout, axes: Axis[]): void {
  if (array.shape.length !== axes.length) throw shapeError(input, describe(axes), array);
  checkRun(input, array, 0, axes, describe(axes));
}

/** Checks that an array starts and ends with these axes, and returns the lengths of those between. */
export function axesBetween(input: string, array: ArrayLayout, first: Axis[], last: Axis[]): number[] {
  const start = first.length > 0 ? `starts with ${describe(first)}, and ` : '';
  const expected = `a shape that ${start}ends in ${describe(last)}`;
  const end = array.shape.length - last.length;
  if (end < first.length) throw shapeError(input, expected, array);
  checkRun(input, array, end, last, expected);
  checkRun(input, array, 0, first, expected);
  const between = array.shape.slice(first.length, end);
  if (between.includes(0)) throw shapeError(input, 'at least one item in the batch', array);
  return between;
}

/** Checks that `array` ends in `ending`, and returns the axes before: its batch. */
export function batchAxes(input: string, array: ArrayLayout, ending: number[], source: string): number[] {
  return axesBetween(input, array, [], axesOf(ending, source));
}

export function checkModes(modes: number[], nodes: Points): void {
  if (modes.length === nodes.dimensions) return;
  throw fieldError(
    'shape_mismatch',
    'modes',
    `expected ${nodes.dimensions} sizes, one for each column of inputs.nodes, got ${modes.length}`,
  );
}
