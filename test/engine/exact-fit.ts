/** The periodogram by its definition: a weighted fit of each band's mean and of some sinusoids, in 1,000-bit integers. */
import { fractionBits, twoPi } from './exact.js';
import { toFixed } from './solvers.js';

export interface Curve {
  times: number[];
  values: number[];
  errors: number[];
  bands?: number[];
}

const bits = 1000n;
const one = 1n << bits;
const fullTurn = twoPi >> (fractionBits - bits);
const product = (a: bigint, b: bigint) => (a * b) >> bits;

/** A series on a small part of the angle, and then doublings. */
function cosineAndSine(turns: bigint): [bigint, bigint] {
  const doublings = 16n;
  const angle = product(BigInt.asUintN(Number(bits), turns), fullTurn) >> doublings;
  const parts = [0n, 0n, 0n, 0n];
  for (let term = one, order = 0; term !== 0n; term = product(term, angle) / BigInt(++order)) parts[order % 4] += term;
  let [cosine, sine] = [parts[0] - parts[2], parts[1] - parts[3]];
  for (let round = 0; round < doublings; round++) {
    [cosine, sine] = [product(cosine - sine, cosine + sine), 2n * product(cosine, sine)];
  }
  return [cosine, sine];
}

/** The frequency start + index · step, which is not rounded. */
export type Frequency = number | { start: number; step: number; index: number };

/** The cosine and the sine of each harmonic, at each time. */
function wavesOf(times: number[], at: Frequency, harmonics: number): bigint[][] {
  const { start, step, index } = typeof at === 'number' ? { start: at, step: 0, index: 0 } : at;
  const frequency = toFixed(start, bits) + BigInt(index) * toFixed(step, bits);
  const first = times.map((time) => cosineAndSine(product(frequency, toFixed(time, bits))));
  const columns: bigint[][] = [];
  for (let waves = first; columns.length < 2 * harmonics; ) {
    columns.push(
      waves.map(([cosine]) => cosine),
      waves.map(([, sine]) => sine),
    );
    waves = waves.map(([c, s], point) => {
      const [cosine, sine] = first[point];
      return [product(c, cosine) - product(s, sine), product(s, cosine) + product(c, sine)];
    });
  }
  return columns;
}

/** The share of the χ² left by `means` that `waves` remove, by Gram and Schmidt's method. */
function explained(errors: number[], data: bigint[], means: bigint[][], waves: bigint[][]): number {
  const weights = errors.map((error) => (one * one) / toFixed(error, bits / 2n) ** 2n);
  const dot = (a: bigint[], b: bigint[]) =>
    a.reduce((sum, term, point) => sum + weights[point] * product(term, b[point]), 0n);
  let columns = [...means, ...waves, data];
  const chiSquaredAfter = (count: number) => {
    for (let done = 0; done < count; done++) {
      const [pivot, ...rest] = columns;
      const square = dot(pivot, pivot);
      // Nothing but rounding is left of a column that depends on those before it.
      const ratioOf = (column: bigint[]) => (square >> (bits + 64n) > 0n ? (dot(column, pivot) << bits) / square : 0n);
      columns = rest.map((column) => {
        const ratio = ratioOf(column);
        return column.map((term, point) => term - product(ratio, pivot[point]));
      });
    }
    return dot(columns.at(-1)!, columns.at(-1)!);
  };
  const [before, after] = [chiSquaredAfter(means.length), chiSquaredAfter(waves.length)];
  return Number(((before - after) << 64n) / before) / 2 ** 64;
}

/** The standard power. */
export function exactPower(curve: Curve, frequency: Frequency, harmonics = 1): number {
  const { times, values, errors, bands = times.map(() => 0) } = curve;
  const means = [...new Set(bands)].map((own) => bands.map((band) => (band === own ? one : 0n)));
  return explained(
    errors,
    values.map((value) => toFixed(value, bits)),
    means,
    wavesOf(times, frequency, harmonics),
  );
}

/** The power of a constant, with no mean fitted. */
export function exactWindow({ times, errors }: Curve, frequency: Frequency): number {
  return explained(
    errors,
    times.map(() => one),
    [],
    wavesOf(times, frequency, 1),
  );
}

/** The standard power where the points have only two phases, so that the fit gives each group its own mean. */
export function exactTwoPhasePower({ values, errors }: Curve, isFirstPhase: (point: number) => boolean): number {
  const chiSquared = (points: number[]) => {
    const sum = (term: (value: number) => number) =>
      points.reduce((total, point) => total + term(values[point]) / errors[point] ** 2, 0);
    const mean = sum((value) => value) / sum(() => 1);
    return sum((value) => (value - mean) ** 2);
  };
  const all = [...values.keys()];
  const left = chiSquared(all.filter(isFirstPhase)) + chiSquared(all.filter((point) => !isFirstPhase(point)));
  return 1 - left / chiSquared(all);
}
