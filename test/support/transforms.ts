/** Seeded transforms with their exact answers. */
import { expect } from 'vitest';
import { elementCount } from '../../src/arrays/dtype.js';
import { type ArrayValues, encodeNpy } from '../../src/arrays/values.js';

export function randomSource(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

interface Options {
  operation?: 'forward' | 'adjoint';
  modes?: number[];
  count?: number;
  batch?: number[];
  seed?: number;
}

/** Every value is exact in single precision, so one answer serves both precisions. */
export function transform({ operation = 'adjoint', modes = [12, 9], count = 60, batch = [], seed = 1 }: Options = {}) {
  const random = randomSource(seed);
  const noise = (shape: number[]) => Array.from({ length: elementCount(shape) }, () => Math.fround(random() - 0.5));
  const forward = operation === 'forward';
  const [inShape, outShape] = (forward ? [modes, [count]] : [[count], modes]).map((axes) => [...batch, ...axes]);
  const nodes = { shape: [count, modes.length], real: noise([count, modes.length]) };
  const data = { shape: inShape, real: noise(inShape), imag: noise(inShape) };
  const dataName = forward ? 'coefficients' : 'samples';
  const modeCount = elementCount(modes);

  function exact(sign = forward ? -1 : 1) {
    const [real, imag] = [0, 1].map(() => new Float64Array(elementCount(outShape)));
    for (let node = 0; node < count; node++) {
      for (let mode = 0; mode < modeCount; mode++) {
        let cycles = 0;
        for (let axis = modes.length - 1, rest = mode; axis >= 0; rest = Math.floor(rest / modes[axis--])) {
          cycles += ((rest % modes[axis]) - (modes[axis] >> 1)) * nodes.real[node * modes.length + axis];
        }
        const angle = 2 * Math.PI * sign * (cycles % 1);
        const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
        for (let item = 0; item < elementCount(batch); item++) {
          const [atNode, atMode] = [item * count + node, item * modeCount + mode];
          const [from, to] = forward ? [atMode, atNode] : [atNode, atMode];
          real[to] += data.real[from] * cos - data.imag[from] * sin;
          imag[to] += data.real[from] * sin + data.imag[from] * cos;
        }
      }
    }
    return { shape: outShape, real, imag };
  }

  const spec = { operation, modes };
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
  let [error, norm] = [0, 0];
  for (const part of ['real', 'imag'] as const) {
    for (const [index, value] of Array.from(expected[part] ?? []).entries()) {
      error += ((actual[part]?.[index] ?? Number.NaN) - value) ** 2;
      norm += value ** 2;
    }
  }
  return Math.sqrt(error / norm);
}

export function expectClose(actual: ArrayValues, expected: ArrayValues, tolerance = 1e-6) {
  expect(actual.shape).toEqual(expected.shape);
  expect(relativeError(actual, expected)).toBeLessThan(tolerance);
}
