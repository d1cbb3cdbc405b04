/** Light curves, and periodograms of them on an engine. */
import { Random } from '../../bench/random.js';
import type { Engine } from '../../src/workers/addon-types.js';
import type { Curve } from './exact-fit.js';
import { line, solve } from './solvers.js';

export const grid = { start: 0.0005, step: 0.001, count: 6001 };

/** A noisy sinusoid. */
export function curveAt(count: number, time: (point: number, random: Random) => number, frequency = 2.3455): Curve {
  const random = new Random(count);
  const times = Array.from({ length: count }, (_, point) => time(point, random));
  const errors = times.map(() => 0.1 + 0.2 * random.uniform());
  const values = times.map(
    (at, point) => 17 + Math.sin(2 * Math.PI * frequency * at) + errors[point] * random.normal(),
  );
  return { times, values, errors };
}

export const ordinary = (count = 30, frequency?: number) =>
  curveAt(count, (_, random) => 200 * random.uniform(), frequency);

export const nightly = (count: number, frequency?: number) =>
  curveAt(count, (_, random) => 2_450_000 + random.below(200) + 0.2 * random.uniform(), frequency);

/** The same curve seen in several bands, each with a mean of its own. */
export function inBands(curve: Curve, bandOf: (point: number) => number): Curve {
  const bands = curve.times.map((_, point) => bandOf(point));
  return { ...curve, bands, values: curve.values.map((value, point) => value + 3 * bands[point]) };
}

export function largestDifference(a: number[], b: number[]) {
  return a.reduce((largest, value, at) => Math.max(largest, Math.abs(value - b[at])), 0);
}

type SearchSpec = { frequencies?: object } & Record<string, unknown>;

interface SearchOptions {
  /** NumPy's type strings, for columns that are not float64. */
  types?: Partial<Record<keyof Curve, string>>;
  onProgress?: (done: number, total: number) => void;
}

/** The spectra come too, unless their length is left to the data. */
export async function search(engine: Engine, curves: Curve[], spec: SearchSpec = {}, options: SearchOptions = {}) {
  const column = (name: keyof Curve) => ({
    ...line(curves.flatMap((curve) => curve[name] ?? curve.times.map(() => 0))),
    descr: options.types?.[name],
  });
  let end = 0;
  const offsets = { ...line([0, ...curves.map(({ times }) => (end += times.length))]), descr: '<i8' };
  const bands = curves.some((curve) => curve.bands) ? column('bands') : undefined;
  const arrays = { times: column('times'), values: column('values'), errors: column('errors'), offsets, bands };
  const whole = { operation: 'periodogram', frequencies: grid, power: 'count' in (spec.frequencies ?? grid), ...spec };
  const result = await solve(engine, whole, arrays, options.onProgress);
  const rowsOf = (name: string) => (curve: number) => {
    const length = result.outputs[name].real.length / curves.length;
    return [...result.outputs[name].real.subarray(curve * length, (curve + 1) * length)];
  };
  const best = (curve: number) => {
    const [period, power, falseAlarm, points] = rowsOf('periods')(curve);
    return { period, power, falseAlarm, points };
  };
  return { ...result, powers: rowsOf('power'), peaks: rowsOf('peaks'), window: rowsOf('windowFunction'), best };
}
