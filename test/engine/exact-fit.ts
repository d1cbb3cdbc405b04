/** The periodogram by its definition: a weighted fit of a constant, a cosine and a sine, in 400-bit integers. */
import { fractionBits, twoPi } from './exact.js';
import { toFixed } from './solvers.js';

export interface Curve {
  times: number[];
  values: number[];
  errors: number[];
}

const bits = 400n;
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

/** The standard power at start + index · step. */
export function exactPower({ times, values, errors }: Curve, start: number, step: number, index: number): number {
  const frequency = toFixed(start, bits) + BigInt(index) * toFixed(step, bits);
  const weights = errors.map((error) => (one * one) / toFixed(error, bits / 2n) ** 2n);
  const waves = times.map((time) => cosineAndSine(product(frequency, toFixed(time, bits))));
  const [cosines, sines] = [0, 1].map((part) => waves.map((wave) => wave[part]));
  const data = values.map((value) => toFixed(value, bits));
  const sum = (terms: bigint[]) => terms.reduce((total, term, point) => total + weights[point] * term, 0n);
  const total = weights.reduce((a, b) => a + b);
  const covariance = (a: bigint[], b: bigint[]) => total * sum(a.map((term, at) => term * b[at])) - sum(a) * sum(b);

  const [cc, ss, cs] = [covariance(cosines, cosines), covariance(sines, sines), covariance(cosines, sines)];
  const [yc, ys] = [covariance(data, cosines), covariance(data, sines)];
  const explained = ss * yc * yc + cc * ys * ys - 2n * cs * yc * ys;
  return Number((explained << 64n) / ((cc * ss - cs * cs) * covariance(data, data))) / 2 ** 64;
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
