/** Shape rules that operations share. */
import { type ArrayLayout, elementCount, formatShape } from './dtype.js';
import { fieldError, type ServiceError } from './errors.js';

export function shapeError(input: string, expected: string, { shape }: ArrayLayout): ServiceError {
  return fieldError('shape_mismatch', `inputs.${input}`, `expected ${expected}, got the shape ${formatShape(shape)}`);
}

export interface Points {
  dimensions: number;
  /** The axes that count the points. */
  axes: number[];
  count: number;
}

/** Reads (…, d) as points in d dimensions, and (M,) as points on a line. */
export function pointsOf(input: string, array: ArrayLayout): Points {
  const { shape } = array;
  const [axes, dimensions] = shape.length === 1 ? [shape, 1] : [shape.slice(0, -1), shape.at(-1) ?? 0];
  if (dimensions < 1 || dimensions > 3)
    throw shapeError(input, '(M,) or (…, d), with d = 1, 2 or 3 as the last axis', array);
  return { dimensions, axes, count: elementCount(axes) };
}

function sameShape(a: number[], b: number[]): boolean {
  return a.length === b.length && a.every((length, axis) => length === b[axis]);
}

/** Checks that `array` ends in `ending`, and returns the axes before: its batch. */
export function batchAxes(input: string, array: ArrayLayout, ending: number[], source: string): number[] {
  const start = array.shape.length - ending.length;
  if (start < 0 || !sameShape(array.shape.slice(start), ending)) {
    throw shapeError(input, `a shape that ends in ${formatShape(ending)}, to match ${source}`, array);
  }
  const batch = array.shape.slice(0, start);
  if (batch.includes(0)) throw shapeError(input, 'at least one item in the batch', array);
  return batch;
}

export function checkWeights(weights: ArrayLayout | undefined, nodes: Points): void {
  if (weights && !sameShape(weights.shape, nodes.axes)) {
    throw shapeError('weights', `${formatShape(nodes.axes)}, one for each node`, weights);
  }
}

export function checkModes(modes: number[], nodes: Points): void {
  if (modes.length === nodes.dimensions) return;
  throw fieldError(
    'shape_mismatch',
    'modes',
    `expected ${nodes.dimensions} sizes, one for each column of inputs.nodes, got ${modes.length}`,
  );
}
