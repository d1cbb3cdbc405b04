/**
 * The transform's defining sums. They share no code and no method with the engine: positions are reduced in integer
 * arithmetic and split so that their products with a mode are exact, and the sums are compensated.
 */
import { Random } from '../../bench/random.js';
import { elementCount } from '../../src/spec/dtype.js';
import type { Problem, Values } from './problems.js';

/** Enough to reduce the largest double and keep 150 bits of its fraction. */
export const fractionBits = 1200n;
const one = 1n << fractionBits;

function arctangentOfReciprocal(base: bigint): bigint {
  let sum = 0n;
  for (let odd = 1n, power = one / base; power !== 0n; odd += 2n, power /= -base * base) sum += power / odd;
  return sum;
}

/** By Machin's formula. */
export const twoPi = 32n * arctangentOfReciprocal(5n) - 8n * arctangentOfReciprocal(239n);
const reciprocalTwoPi = (one * one) / twoPi;

/** A position in cycles is coarse + fine. `coarse` has 26 bits, so its product with any mode here is exact. */
interface Positions {
  coarse: Float64Array;
  fine: Float64Array;
}

function splitCycles(coordinate: number): [number, number] {
  const folded = coordinate - Math.round(coordinate);
  const coarse = Math.round(folded * 2 ** 26) / 2 ** 26;
  return [coarse, folded - coarse];
}

function splitScaled(coordinate: number, reciprocalPeriod: bigint): [number, number] {
  // What this drops is below 2^-128.
  const fixed = Number.isInteger(coordinate) ? BigInt(coordinate) << 128n : BigInt(Math.round(coordinate * 2 ** 128));
  const turns = BigInt.asUintN(128, (fixed * reciprocalPeriod) >> fractionBits);
  return [Number(turns >> 102n) / 2 ** 26, Number(BigInt.asUintN(102, turns)) / 2 ** 128];
}

function reciprocalOf(length: number): bigint {
  let shift = 0n;
  for (; !Number.isInteger(length); shift += 32n) length *= 2 ** 32;
  return (one << shift) / BigInt(length);
}

function positionsOf({ nodes, modes, units = 'cycles', period }: Problem): Positions {
  const reciprocals = (period ?? modes).map((length) => (units === 'radians' ? reciprocalTwoPi : reciprocalOf(length)));
  const positions = { coarse: new Float64Array(nodes.real.length), fine: new Float64Array(nodes.real.length) };
  nodes.real.forEach((coordinate, at) => {
    [positions.coarse[at], positions.fine[at]] =
      units === 'cycles' && !period ? splitCycles(coordinate) : splitScaled(coordinate, reciprocals[at % modes.length]);
  });
  return positions;
}

/** The k of every mode, times the sign, in the shape (modes, dimensions). */
function frequenciesOf({ modes, modeOrder, sign }: Problem): Float64Array {
  const frequencies = new Float64Array(elementCount(modes) * modes.length);
  for (let mode = 0; mode * modes.length < frequencies.length; mode++) {
    for (let axis = modes.length - 1, rest = mode; axis >= 0; rest = Math.floor(rest / modes[axis--])) {
      const length = modes[axis];
      const index = rest % length;
      const inFftOrder = index < Math.ceil(length / 2) ? index : index - length;
      frequencies[mode * modes.length + axis] = sign * (modeOrder === 'fft' ? inFftOrder : index - (length >> 1));
    }
  }
  return frequencies;
}

/** A table and a short series take a tenth of the time of Math.cos and Math.sin. */
const tableSize = 4096;
const tableAngle = (step: number) => (2 * Math.PI * (step < tableSize / 2 ? step : step - tableSize)) / tableSize;
const cosines = new Float64Array(tableSize).map((_, step) => Math.cos(tableAngle(step)));
const sines = new Float64Array(tableSize).map((_, step) => Math.sin(tableAngle(step)));

interface Terms {
  dimensions: number;
  positions: Positions;
  frequencies: Float64Array;
  real: Float64Array;
  imag: Float64Array;
  overModes: boolean;
}

/** One output: `fixed` is its node if the sum runs over the modes, and else its mode. */
function sumTerms({ dimensions, positions, frequencies, real, imag, overModes }: Terms, fixed: number) {
  const { coarse, fine } = positions;
  const sum = { real: 0, imag: 0 };
  let lostReal = 0;
  let lostImag = 0;
  for (let term = 0; term < real.length; term++) {
    const node = (overModes ? fixed : term) * dimensions;
    const mode = (overModes ? term : fixed) * dimensions;
    let exactTurns = 0;
    let smallTurns = 0;
    for (let axis = 0; axis < dimensions; axis++) {
      exactTurns += frequencies[mode + axis] * coarse[node + axis];
      smallTurns += frequencies[mode + axis] * fine[node + axis];
    }
    exactTurns -= Math.floor(exactTurns);
    const step = Math.floor((exactTurns + smallTurns) * tableSize + 0.5);
    const angle = 2 * Math.PI * (exactTurns - step / tableSize + smallTurns);
    const square = angle * angle;
    const nearCosine = 1 - square * (1 / 2 - square * (1 / 24));
    const nearSine = angle * (1 - square * (1 / 6 - square * (1 / 120)));
    const entry = step & (tableSize - 1);
    const cosine = cosines[entry] * nearCosine - sines[entry] * nearSine;
    const sine = sines[entry] * nearCosine + cosines[entry] * nearSine;

    const addReal = real[term] * cosine - imag[term] * sine - lostReal;
    const addImag = real[term] * sine + imag[term] * cosine - lostImag;
    lostReal = sum.real + addReal - sum.real - addReal;
    lostImag = sum.imag + addImag - sum.imag - addImag;
    sum.real += addReal;
    sum.imag += addImag;
  }
  return sum;
}

/** Exact outputs, with their flat indices. */
export type Reference = { index: number; real: number; imag: number }[];

/** Every index if `wanted` allows, and else one from each of `wanted` equal runs. */
function spreadIndices(total: number, wanted: number): number[] {
  const random = new Random(total);
  if (total <= wanted) return Array.from({ length: total }, (_, index) => index);
  return Array.from({ length: wanted }, (_, run) => Math.floor(((run + random.uniform()) * total) / wanted));
}

/** The input of each vector of the batch, with the weights applied. */
function weightedInputs({ data, weights, batch }: Problem) {
  const length = data.real.length / batch;
  return Array.from({ length: batch }, (_, vector) => {
    const part = (values: Float64Array = new Float64Array(data.real.length)) => {
      const slice = values.subarray(vector * length, (vector + 1) * length);
      return weights ? slice.map((value, index) => value * weights.real[index]) : slice;
    };
    return { real: part(data.real), imag: part(data.imag) };
  });
}

const termBudget = 1e7;
const fewestOutputs = 100;

/** All outputs of a small problem, or a seeded sample of a large one's. */
export function exactSum(problem: Problem): Reference {
  const dimensions = problem.modes.length;
  const overModes = problem.operation === 'forward';
  const [nodes, modes] = [problem.nodes.real.length / dimensions, elementCount(problem.modes)];
  const [outputs, terms] = overModes ? [nodes, modes] : [modes, nodes];
  const shared = { dimensions, overModes, positions: positionsOf(problem), frequencies: frequenciesOf(problem) };
  const vectors = weightedInputs(problem).map((input) => ({ ...shared, ...input }));
  const wanted = Math.max(fewestOutputs, Math.floor(termBudget / Math.max(terms, 200)));
  return spreadIndices(problem.batch * outputs, wanted).map((index) => ({
    index,
    ...sumTerms(vectors[Math.floor(index / outputs)], index % outputs),
  }));
}

function differences(result: Values, reference: Reference): number[] {
  return reference.map(({ index, real, imag }) => Math.hypot(result.real[index] - real, result.imag![index] - imag));
}

/** ‖result − exact‖₂ / ‖exact‖₂ over the reference's outputs. Math.hypot neither overflows nor underflows. */
export function relativeError(result: Values, reference: Reference): number {
  const norm = (sizes: number[]) => sizes.reduce((total, size) => Math.hypot(total, size), 0);
  const error = norm(differences(result, reference));
  return error === 0 ? 0 : error / norm(reference.map(({ real, imag }) => Math.hypot(real, imag)));
}

/** The largest error of one output, over Σ|input|: what the promise for any data bounds by the tolerance. */
export function worstError(problem: Problem, result: Values, reference: Reference): number {
  const sizes = weightedInputs(problem).map(({ real, imag }) =>
    real.reduce((total, value, index) => total + Math.hypot(value, imag[index]), 0),
  );
  const outputs = result.real.length / problem.batch;
  return differences(result, reference).reduce(
    (worst, error, at) => Math.max(worst, error / sizes[Math.floor(reference[at].index / outputs)]),
    0,
  );
}

/** ‖a − b‖₂ / ‖b‖₂ over every output. */
export function relativeDifference(a: Values, b: Values): number {
  let [error, size] = [0, 0];
  for (let index = 0; index < b.real.length; index++) {
    error += (a.real[index] - b.real[index]) ** 2 + ((a.imag?.[index] ?? 0) - (b.imag?.[index] ?? 0)) ** 2;
    size += b.real[index] ** 2 + (b.imag?.[index] ?? 0) ** 2;
  }
  return Math.sqrt(error / size);
}

/** Σ conj(a)·b, compensated, and the size that it typically has when a and b are unrelated. */
function innerProduct(a: Values, b: Values) {
  const [sums, lost] = [new Float64Array(2), new Float64Array(2)];
  const add = (part: number, term: number) => {
    const next = sums[part] + (term - lost[part]);
    lost[part] = next - sums[part] - (term - lost[part]);
    sums[part] = next;
  };
  let [squaresA, squaresB] = [0, 0];
  for (let index = 0; index < a.real.length; index++) {
    const [realA, imagA, realB, imagB] = [a.real[index], a.imag![index], b.real[index], b.imag![index]];
    add(0, realA * realB + imagA * imagB);
    add(1, realA * imagB - imagA * realB);
    squaresA += realA ** 2 + imagA ** 2;
    squaresB += realB ** 2 + imagB ** 2;
  }
  return { real: sums[0], imag: sums[1], typical: Math.sqrt((squaresA * squaresB) / a.real.length) };
}

/**
 * |⟨f, A c⟩ − ⟨Aᴴ f, c⟩| over the typical size of either side. On noise, relative errors e₁ and e₂ of the two results
 * make this a Gaussian of deviation √(e₁² + e₂²). So it sees an error in any output, which a sample can miss.
 */
export function adjointMismatch(coefficients: Values, forward: Values, samples: Values, adjoint: Values): number {
  const left = innerProduct(samples, forward);
  const right = innerProduct(adjoint, coefficients);
  return Math.hypot(left.real - right.real, left.imag - right.imag) / Math.max(left.typical, right.typical);
}
