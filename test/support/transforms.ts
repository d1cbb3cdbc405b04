/** Seeded transforms in the forms that the API takes, with their exact answers. */
import { expect } from 'vitest';
import { Random } from '../../bench/random.js';
import { type ArrayValues, encodeNpy } from '../../src/arrays/values.js';
import { elementCount } from '../../src/spec/dtype.js';
import { exactSum, relativeDifference } from '../engine/exact.js';

interface Options {
  operation?: 'forward' | 'adjoint';
  modes?: number[];
  count?: number;
  batch?: number[];
  seed?: number;
}

function typed({ shape, real, imag = [] }: ArrayValues) {
  return { shape, real: Float64Array.from(real), imag: Float64Array.from(imag) };
}

/** Every value is exact in single precision, so one answer serves both precisions. */
export function transform({ operation = 'adjoint', modes = [12, 9], count = 60, batch = [], seed = 1 }: Options = {}) {
  const random = new Random(seed);
  const noise = (shape: number[]) =>
    Array.from({ length: elementCount(shape) }, () => Math.fround(random.uniform() - 0.5));
  const forward = operation === 'forward';
  const [inShape, outShape] = (forward ? [modes, [count]] : [[count], modes]).map((axes) => [...batch, ...axes]);
  const nodes = { shape: [count, modes.length], real: noise([count, modes.length]) };
  const data = { shape: inShape, real: noise(inShape), imag: noise(inShape) };
  const dataName = forward ? 'coefficients' : 'samples';
  const spec = { operation, modes };

  function exact(sign: 1 | -1 = forward ? -1 : 1) {
    const arrays = { nodes: typed(nodes), data: typed(data) };
    const outputs = exactSum({ ...spec, ...arrays, sign, modeOrder: 'centered', batch: elementCount(batch) });
    expect(outputs, 'a problem this large gets only a sample').toHaveLength(elementCount(outShape));
    return typed({ shape: outShape, real: outputs.map(({ real }) => real), imag: outputs.map(({ imag }) => imag) });
  }

  return {
    spec,
    nodes,
    data,
    inline: { ...spec, inputs: { nodes, [dataName]: data } },
    files: (precision: 'single' | 'double' = 'double') => ({
      nodes: encodeNpy(nodes),
      [dataName]: encodeNpy(data, precision),
    }),
    exact,
  };
}

export function relativeError(actual: ArrayValues, expected: ArrayValues) {
  return relativeDifference(typed(actual), typed(expected));
}

export function expectClose(actual: ArrayValues, expected: ArrayValues, tolerance = 1e-6) {
  expect(actual.shape).toEqual(expected.shape);
  expect(relativeError(actual, expected)).toBeLessThan(tolerance);
}
