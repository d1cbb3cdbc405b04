import { type Static, Type } from 'typebox';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import type { ArrayLayout } from '../dtype.js';
import { fieldError } from '../errors.js';
import { accuracyFields, Closed, methodFields, OneOf } from '../fields.js';
import { maxReportedCurves } from '../limits.js';
import { defineOperation } from '../operation.js';
import { shapeError } from '../shapes.js';
import { exactTerms } from './transform.js';

const maxHarmonics = 8;
const maxIdBytes = 1024;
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

const Positive = Type.Number({ exclusiveMinimum: 0 });

/** How a range becomes a grid. */
const samplingFields = {
  samplesPerPeak: Type.Optional(
    Type.Number({
      exclusiveMinimum: 0,
      description: 'The step is 1/(this · T), where T is the span; 5 by default, or 2 · harmonics − 1 if that is more',
    }),
  ),
  perCurve: Type.Optional(
    Type.Boolean({
      description:
        "Whether T is each curve's own span, or the longest of all. By default it is the longest, unless that more than doubles the work of a large job",
    }),
  ),
};

const FrequencyRange = Closed(
  { max: Positive, min: Type.Optional(Type.Number({ minimum: 0 })), ...samplingFields },
  {
    title: 'FrequencyRange',
    description: 'The frequencies from `min`, or from half a step, up to `max`, in cycles per unit of time',
  },
);

const PeriodRange = Closed(
  { minPeriod: Positive, maxPeriod: Type.Optional(Positive), ...samplingFields },
  { title: 'PeriodRange', description: 'The frequencies from 1/`maxPeriod`, or from half a step, up to 1/`minPeriod`' },
);

const Frequencies = Type.Union([FrequencyGrid, FrequencyRange, PeriodRange]);

function checkRange(range: Static<typeof Frequencies>, sharesGrid: boolean): void {
  if ('count' in range) return;
  if ('max' in range && range.min !== undefined && range.min >= range.max) {
    throw fieldError('invalid_spec', 'frequencies.min', `expected less than max, ${range.max}, got ${range.min}`);
  }
  if ('minPeriod' in range && range.maxPeriod !== undefined && range.maxPeriod <= range.minPeriod) {
    const detail = `expected more than minPeriod, ${range.minPeriod}, got ${range.maxPeriod}`;
    throw fieldError('invalid_spec', 'frequencies.maxPeriod', detail);
  }
  if (range.perCurve && sharesGrid) {
    const detail =
      'cannot go with `power`, `windowFunction` or the method `direct`, which need one grid for all curves';
    throw fieldError('invalid_spec', 'frequencies.perCurve', detail);
  }
}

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
  return curves;
}

/** Ids are integers, or rows of UTF-8 that are padded with zeros. */
function checkIds(ids: ArrayLayout, curves: number): void {
  const [rows, width] = ids.shape;
  const areIntegers = ids.shape.length === 1 && 'iu'.includes(ids.descr[1]);
  const areText = ids.shape.length === 2 && ids.descr.endsWith('u1') && width <= maxIdBytes;
  if (rows === curves && (areIntegers || areText)) return;
  throw shapeError('ids', `(${curves},) of integers, or (${curves}, up to ${maxIdBytes}) of uint8`, ids);
}

/** Its members of a job's `report`. */
export const periodogramReport = {
  frequencies: Type.Optional(FrequencyGrid),
  perCurve: Type.Optional(
    Type.Boolean({
      description:
        "For `periodogram`: true if each curve had the grid of its own span. `frequencies` is then the longest curve's",
    }),
  ),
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
  description: 'Lomb–Scargle periodograms of one curve or many: their highest peaks, and the best period of each',
  commandExample: 'curve.csv --max-frequency 24 --plot spectrum.png',
  inputs: {
    times: {},
    values: {},
    errors: { optional: true },
    offsets: { optional: true },
    bands: { optional: true },
    // The engine does not read it. It names the rows of the table of periods.
    ids: { optional: true },
  },
  // A survey has no outputs at all.
  outputs: {
    peaks: { optional: true },
    power: { optional: true },
    failures: { optional: true },
    periods: { optional: true },
    windowFunction: { optional: true },
  },
  fields: {
    frequencies: Frequencies,
    harmonics: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: maxHarmonics,
        description: 'How many sinusoids are fitted together, at 1, 2 … times the frequency; 1 by default',
      }),
    ),
    normalization: Type.Optional(OneOf(['standard', 'model', 'log', 'psd'], '`standard` by default')),
    peaks: Type.Optional(
      Type.Integer({ minimum: 0, maximum: 10_000, description: 'Peaks for each curve; 5 by default' }),
    ),
    refine: Type.Optional(
      Type.Boolean({
        description: 'Whether `peaks` are refined between the frequencies of the grid, as `periods` always are',
      }),
    ),
    power: Type.Optional(Type.Boolean({ description: 'Whether to return the whole spectra too' })),
    windowFunction: Type.Optional(
      Type.Boolean({ description: 'Whether to return the spectra of the times alone, which show their aliases' }),
    ),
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
  plan(spec, { times, values, errors, offsets, bands, ids }, defaults) {
    const points = countPoints(times, { values, errors, bands });
    const curves = countCurves(offsets);
    if (ids) checkIds(ids, curves);
    const { frequencies, normalization = 'standard', peaks = 5, method = 'fast' } = spec;
    const { harmonics = 1, refine = false, power = false, windowFunction = false } = spec;
    const sharesGrid = power || windowFunction || method === 'direct';
    checkRange(frequencies, sharesGrid);
    const precision = resolvePrecision(spec, values, defaults);
    const tolerance = spec.tolerance ?? defaultTolerance;
    if (precision === 'single' && spec.tolerance !== undefined) resolveTolerance(spec, precision);
    const count = 'count' in frequencies ? frequencies.count : undefined;
    const spectra = { descr: precisions[precision].real, shape: [curves, count ?? 0] };
    const direct = exactTerms(spec, points, harmonics * (count ?? 0));
    return {
      outputs: {
        peaks: { descr: precisions.double.real, shape: [curves, peaks, 2] },
        ...(power && { power: spectra }),
        ...(curves > maxReportedCurves && { failures: { descr: '|u1', shape: [curves] } }),
        periods: { descr: precisions.double.real, shape: [curves, 4] },
        ...(windowFunction && { windowFunction: spectra }),
      },
      request: {
        operation: 'periodogram',
        frequencies,
        harmonics,
        normalization,
        peaks,
        refine,
        precision,
        ...(method === 'fast' && { tolerance }),
        method,
      },
      direct,
      originOf: (output, report) => ({ periodogram: { output, frequencies: report.frequencies } }),
      leastMemory: { field: 'frequencies', bytes: 8 * (count ?? 0) },
      weight: count === undefined ? Number.POSITIVE_INFINITY : 3 * harmonics * (points + curves * count) + direct.terms,
      ...(count === undefined &&
        sharesGrid && {
          afterSurvey: (report) => ({ frequencies: report.frequencies }),
        }),
    };
  },
});
