/** Seeded problems, as values in memory. */
import { type Layout, layouts, placeNodes } from '../../bench/layouts.js';
import { Random } from '../../bench/random.js';
import { elementCount } from '../../src/spec/dtype.js';
import type { RequestOf } from '../../src/spec/spec.js';

/** Flat values in C order, and how they are to be stored: float64 or complex128 unless `descr` says otherwise. */
export interface Values {
  shape: number[];
  real: Float64Array;
  imag?: Float64Array;
  descr?: string;
  fortranOrder?: boolean;
}

export type Operation = RequestOf<'forward' | 'adjoint'>['operation'];

/** What the exact answer depends on. */
export interface Problem
  extends Pick<
    RequestOf<'forward' | 'adjoint'>,
    'operation' | 'modes' | 'batch' | 'sign' | 'modeOrder' | 'units' | 'period'
  > {
  nodes: Values;
  data: Values;
  weights?: Values;
}

export const operations = ['forward', 'adjoint'] as const;

/** Uneven sizes for 1, 2 and 3 dimensions. With `manyNodes` they take the sorted, tiled kernels on every device. */
export const largeModes = [[30_011], [150, 211], [33, 40, 29]];
export const manyNodes = 200_000;
/** With `someNodes`, still far cheaper by FFT than by the exact sum. */
export const smallModes = [[4099], [61, 72], [15, 18, 17]];
export const someNodes = 40_000;

/** Every operation with each of these sizes, as rows for `it.each`. */
export const bothWays = (sizes: number[][]) =>
  sizes.flatMap((modes) => operations.map((operation) => ({ operation, modes })));

export function mapValues(values: Values, change: (value: number, index: number) => number): Values {
  return { ...values, real: values.real.map(change), imag: values.imag?.map(change) };
}

/** Rounded to float32, and stored as that. */
export function inSingle(values: Values): Values {
  return { ...mapValues(values, Math.fround), descr: values.imag ? '<c8' : '<f4' };
}

export function realNoise(shape: number[], random: Random): Values {
  return { shape, real: new Float64Array(elementCount(shape)).map(() => random.normal()) };
}

export function noise(shape: number[], random: Random): Values {
  return { ...realNoise(shape, random), imag: realNoise(shape, random).real };
}

export function nodesFrom(count: number, dimensions: number, place: (node: number, axis: number) => number): Values {
  const real = new Float64Array(count * dimensions).map((_, at) => place(Math.floor(at / dimensions), at % dimensions));
  return { shape: [count, dimensions], real };
}

function nodesIn(layout: Layout, modes: number[], count: number, random: Random): Values {
  const real = new Float64Array(count * modes.length);
  placeNodes(real, modes.length, 0, layouts[layout](modes, count), random);
  return { shape: [count, modes.length], real };
}

export interface Recipe extends Partial<Problem> {
  operation: Operation;
  modes: number[];
  count?: number;
  layout?: Layout;
  seed?: number;
  /** Data in complex64. The nodes stay double. */
  single?: boolean;
  weighted?: boolean;
}

/** Gaussian noise on the recipe's nodes. Recipes that differ only in `operation` get the same nodes. */
export function makeProblem(recipe: Recipe): Problem {
  const { count = someNodes, layout = 'uniform', seed = 1, single, weighted, ...stated } = recipe;
  const { operation, modes, batch = 1 } = recipe;
  const nodes = recipe.nodes ?? nodesIn(layout, modes, count, new Random(seed));
  const nodeCount = nodes.real.length / modes.length;
  const random = new Random(seed, operation === 'forward' ? 1 : 2);
  const data = noise([batch, ...(operation === 'forward' ? modes : [nodeCount])], random);
  return {
    batch,
    nodes,
    data: single ? inSingle(data) : data,
    weights: weighted && operation === 'adjoint' ? realNoise([nodeCount], random) : undefined,
    sign: operation === 'forward' ? -1 : 1,
    modeOrder: 'centered',
    ...stated,
  };
}
