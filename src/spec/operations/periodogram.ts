import { Type } from 'typebox';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import type { ArrayLayout } from '../dtype.js';
import { fieldError } from '../errors.js';
import { accuracyFields, Closed, methodFields, OneOf } from '../fields.js';
import { maxReportedCurves } from '../limits.js';
import { defineOperation } from '../operation.js';
import { shapeError } from '../shapes.js';
import { exactTerms } from './transform.js';

const maxCurves = 1_000_000;
const defaultTolerance = 1e-8;

export const FrequencyGrid = Closed(
  {
    start: Type.Number({ minimum: 0 }),
    step: Type.Number({ exclusiveMinimum: 0 }),
    count: Type.Integer({ minimum: 1, maximum: 2 ** 31 - 1 }),
  },
  {
    title: 'FrequencyGrid',
    description: 'The frequencies start + k·step for k below count, in cycles per unit of time',
  },
);

const HighestFrequency = Closed(
  { max: Type.Number({ exclusiveMinimum: 0 }) },
  {
    title: 'HighestFrequency',
    description: 'Steps of 1/(5T) from half a step up to this, where T is the longest span',
  },
);

function countPoints(times: ArrayLayout, others: Record<string, ArrayLayout | undefined>): number {
  if (times.shape.length !== 1) throw shapeError('times', 'one axis, with `offsets` to mark several curves', times);
  const [points] = times.shape;
  for (const [name, array] of Object.entries(others)) {
    if (array && (array.shape.length !== 1 || array.shape[0] !== points)) {
      throw shapeError(name, `(${points},), like inputs.times`, array);
    }
  }
  return points;
}

function countCurves(offsets: ArrayLayout | undefined): number {
  if (!offsets) return 1;
  const curves = offsets.shape[0] - 1;
  if (offsets.shape.length !== 1 || curves < 1) throw shapeError('offsets', '(curves + 1,)', offsets);
  if (curves <= maxCurves) return curves;
  throw fieldError('problem_too_large', 'inputs.offsets', `expected at most ${maxCurves} curves, got ${curves}`);
}

/** Its members of a job's `report`. */
export const periodogramReport = {
  frequencies: Type.Optional(FrequencyGrid),
  curveErrors: Type.Optional(
    Type.Array(
      Type.Object({ curve: Type.Integer(), code: Type.String(), detail: Type.String() }, { title: 'CurveError' }),
      {
        description: `For \`periodogram\`: the first ${maxReportedCurves} curves whose rows are NaN, and why`,
      },
    ),
  ),
  failedCurves: Type.Optional(Type.Integer({ description: 'For `periodogram`: how many curves failed in all' })),
  edgePeaks: Type.Optional(
    Type.Array(Type.Object({ curve: Type.Integer(), peak: Type.Integer() }, { title: 'EdgePeak' }), {
      description: `For \`periodogram\`: the first ${maxReportedCurves} peaks that lie on an end of the grid, beyond which the power may rise further`,
    }),
  ),
};

export const periodogram = defineOperation({
  name: 'periodogram',
  description: 'Lomb–Scargle periodograms with a floating mean, of one curve or many, and their highest peaks',
  commandExample: 'curve.csv --max-frequency 24 --plot spectrum.png',
  inputs: { times: {}, values: {}, errors: { optional: true }, offsets: { optional: true } },
  // A survey has no outputs at all.
  outputs: { peaks: { optional: true }, power: { optional: true }, failures: { optional: true } },
  fields: {
    frequencies: Type.Union([FrequencyGrid, HighestFrequency]),
    normalization: Type.Optional(OneOf(['standard', 'model', 'log', 'psd'], '`standard` by default')),
    peaks: Type.Optional(
      Type.Integer({ minimum: 0, maximum: 10_000, description: 'Peaks for each curve; 5 by default' }),
    ),
    power: Type.Optional(Type.Boolean({ description: 'Whether to return the whole spectra too' })),
    tolerance: Type.Optional(
      Type.Number({
        minimum: 1e-12,
        maximum: 0.1,
        description: `The largest absolute error of a power in the standard normalization; ${defaultTolerance} by default`,
      }),
    ),
    precision: accuracyFields.precision,
    method: methodFields.method,
  },
  filled: ['normalization', 'peaks', 'precision', 'method'],
  derived: {},
  plan(spec, { times, values, errors, offsets }, defaults) {
    const points = countPoints(times, { values, errors });
    const curves = countCurves(offsets);
    const { frequencies, normalization = 'standard', peaks = 5, power = false, method = 'fast' } = spec;
    const precision = resolvePrecision(spec, values, defaults);
    const tolerance = spec.tolerance ?? defaultTolerance;
    if (precision === 'single' && spec.tolerance !== undefined) resolveTolerance(spec, precision);
    const descr = precisions[precision].real;
    const count = 'count' in frequencies ? frequencies.count : undefined;
    const direct = exactTerms(spec, points, count ?? 0);
    return {
      outputs: {
        peaks: { descr: precisions.double.real, shape: [curves, peaks, 2] },
        ...(power && { power: { descr, shape: [curves, count ?? 0] } }),
        ...(curves > maxReportedCurves && { failures: { descr: '|u1', shape: [curves] } }),
      },
      request: {
        operation: 'periodogram',
        frequencies,
        normalization,
        peaks,
        precision,
        ...(method === 'fast' && { tolerance }),
        method,
      },
      direct,
      leastMemory: { field: 'frequencies', bytes: 8 * (count ?? 0) },
      weight: count === undefined ? Number.POSITIVE_INFINITY : 3 * (points + curves * count) + direct.terms,
      ...(count === undefined &&
        (power || method === 'direct') && { afterSurvey: (report) => ({ frequencies: report.frequencies }) }),
    };
  },
});
