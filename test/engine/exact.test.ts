// The reference is itself checked, against values that follow from the definition by hand.
import { describe, expect, it } from 'vitest';
import { Random } from '../../bench/random.js';
import { decodeNpy } from '../../src/arrays/values.js';
import { encode } from './encode.js';
import { exactSum } from './exact.js';
import { makeProblem, mapValues, nodesFrom, noise, type Recipe } from './problems.js';

/** The adjoint of a single 1 at one node, which is exp(2πi k·x) at each mode. */
function waveAt(coordinates: number[], recipe: Omit<Recipe, 'operation'>) {
  const nodes = nodesFrom(1, coordinates.length, (_, axis) => coordinates[axis]);
  const data = { shape: [1], real: Float64Array.of(1) };
  const reference = exactSum(makeProblem({ operation: 'adjoint', nodes, data, ...recipe }));
  return reference.map(({ real, imag }) => [real, imag]);
}

const near = (pairs: number[][]) => pairs.map((pair) => pair.map((value) => expect.closeTo(value, 14)));

describe('the exact sum', () => {
  it('orders modes from -floor(N/2), last axis fastest', () => {
    expect(waveAt([0.5, 0.25], { modes: [2, 3] })).toEqual(
      near([
        [0, 1],
        [-1, 0],
        [0, -1],
        [0, -1],
        [1, 0],
        [0, 1],
      ]),
    );
  });

  it('follows modeOrder, sign and pixels', () => {
    const wave = waveAt([1], { modes: [4], modeOrder: 'fft', sign: -1, units: 'pixels' });
    expect(wave).toEqual(
      near([
        [1, 0],
        [0, -1],
        [-1, 0],
        [0, 1],
      ]),
    );
  });

  it.each([0.7, -123_456.789, 1e22, -1.7e308])('reduces %d radians as the C library does', (angle) => {
    expect(waveAt([angle], { modes: [3], units: 'radians' }).slice(2)).toEqual(
      near([[Math.cos(angle), Math.sin(angle)]]),
    );
  });
});

it.each(['<f2', '>f4', '<f16', '>i2', '<i8', '>c16', '<c32'])('encodes %s as the service decodes it', (descr) => {
  const { shape, real, imag } = mapValues(noise([2, 3, 4], new Random(1)), (value) => Math.round(50 * value) + 0);
  const values = { shape, real, ...(descr[1] === 'c' && { imag }) };
  expect(decodeNpy(encode({ ...values, descr, fortranOrder: true }).file)).toMatchObject(values);
});
