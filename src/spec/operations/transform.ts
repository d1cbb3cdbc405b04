/** What `forward` and `adjoint` have in common. */
import { type Static, type TObject, Type } from 'typebox';
import { type Precision, precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { type ArrayLayout, elementCount } from '../dtype.js';
import { fieldError } from '../errors.js';
import { accuracyFields, conventionFields, methodFields, Window } from '../fields.js';
import { type Encoding, itemFields } from '../imaging.js';
import type { JobDefaults, JobPlan } from '../operation.js';
import { AxisPeriods, resolvePeriod } from '../period.js';
import { Batch } from '../request.js';

export const transformFields = {
  ...accuracyFields,
  window: Type.Optional(Window),
  ...conventionFields,
  ...methodFields,
  ...itemFields,
};
type TransformSpec = Static<TObject<typeof transformFields>>;

export const transformRequest = {
  filled: ['modes', 'precision', 'sign', 'modeOrder', 'method'],
  derived: {
    batch: Batch,
    period: AxisPeriods,
    window: Type.Optional(Type.Required(Type.Omit(Window, ['kind']), { title: 'GaussianWindow' })),
  },
} as const;

type Derived = Static<TObject<typeof transformRequest.derived>>;
type TransformRequest<Name> = { operation: Name; modes: number[] } & Omit<TransformSpec, keyof Derived> &
  Required<Pick<TransformSpec, 'precision' | 'sign' | 'modeOrder' | 'method'>> &
  Derived;

interface Geometry<Name> {
  operation: Name;
  encoding: Encoding;
  batchAxes: number[];
  /** The coefficients or the samples. */
  data: ArrayLayout;
}

/** It has a tolerance or a window, unless the exact sum is asked for. */
type Accuracy = { precision: Precision; tolerance?: number } & Pick<Derived, 'window'>;

function resolveAccuracy(spec: TransformSpec, data: ArrayLayout, defaults: JobDefaults): Accuracy {
  if (spec.window && spec.tolerance !== undefined) {
    throw fieldError(
      'invalid_spec',
      'window',
      'expected a window or a tolerance, got both; the window fixes the error',
    );
  }
  if (spec.window && spec.method === 'direct') {
    throw fieldError('invalid_spec', 'window', 'expected none with "method": "direct", which is the exact sum');
  }
  const precision = resolvePrecision(spec, data, defaults);
  const tolerance = resolveTolerance(spec, precision);
  if (spec.method === 'direct') return { precision };
  const gaussian = spec.window || (defaults.WINDOW === 'gaussian' && spec.tolerance === undefined);
  if (!gaussian) return { precision, tolerance };
  const { cutOff = defaults.CUT_OFF, fastGaussian = defaults.COM_FG_PSI, oversampling = 2 } = spec.window ?? {};
  return { precision, window: { cutOff, fastGaussian, oversampling } };
}

/** The work that `method` and `verify` ask of the exact sum. */
export function exactTerms(
  { method, verify = 0 }: Pick<TransformSpec, 'method' | 'verify'>,
  termsEach: number,
  outputs: number,
): NonNullable<JobPlan['direct']> {
  const exactOutputs = (method === 'direct' ? outputs : 0) + Math.min(verify, outputs);
  return { field: method === 'direct' ? 'method' : 'verify', terms: exactOutputs * termsEach };
}

export function planTransform<Name extends 'forward' | 'adjoint'>(
  spec: TransformSpec,
  geometry: Geometry<Name>,
  defaults: JobDefaults,
): JobPlan<TransformRequest<Name>> {
  const { operation, encoding, batchAxes, data } = geometry;
  const { modes, coils, coilAxes } = encoding;
  const nodes = encoding.nodes.points;
  const forward = operation === 'forward';
  const { sign = forward ? -1 : 1, modeOrder = 'centered', method = 'fast', verify = 0, perItem } = spec;
  const accuracy = resolveAccuracy(spec, data, defaults);
  const descr = precisions[accuracy.precision].complex;
  const batch = elementCount(batchAxes);
  const modeCount = elementCount(modes);

  const [inputCount, outputCount] = forward ? [modeCount, coils * nodes.count] : [coils * nodes.count, modeCount];
  const direct = exactTerms(spec, inputCount, batch * outputCount);
  return {
    outputs: {
      [forward ? 'samples' : 'coefficients']: {
        descr,
        shape: [...batchAxes, ...(forward ? [...coilAxes, ...nodes.axes] : modes)],
      },
    },
    request: {
      operation,
      modes,
      batch,
      ...accuracy,
      sign,
      modeOrder,
      method,
      ...resolvePeriod(spec, nodes.dimensions),
      ...(verify > 0 && { verify }),
      ...(perItem && { perItem }),
    },
    direct,
    leastMemory: encoding.leastMemory(descr, 1),
    weight: batch * encoding.weight + direct.terms,
  };
}
