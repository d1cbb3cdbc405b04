/** What `forward` and `adjoint` have in common. */
import { type Static, type TObject, Type } from 'typebox';
import { type ArrayLayout, dataBytes, elementCount } from '../../arrays/dtype.js';
import type { TransformRequest } from '../../workers/addon-types.js';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { fieldError } from '../errors.js';
import { accuracyFields, conventionFields, methodFields, Window } from '../fields.js';
import type { JobDefaults, JobPlan } from '../operation.js';
import { resolvePeriod } from '../period.js';
import type { Points } from '../shapes.js';

export const transformFields = {
  ...accuracyFields,
  window: Type.Optional(Window),
  ...conventionFields,
  ...methodFields,
};
type TransformSpec = Static<TObject<typeof transformFields>>;

interface Geometry {
  operation: 'forward' | 'adjoint';
  nodes: Points;
  modes: number[];
  batchAxes: number[];
  /** The coefficients or the samples. */
  data: ArrayLayout;
}

type Accuracy = Pick<TransformRequest, 'precision' | 'tolerance' | 'window'>;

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

export function planTransform(spec: TransformSpec, geometry: Geometry, defaults: JobDefaults): JobPlan {
  const { operation, nodes, modes, batchAxes, data } = geometry;
  const forward = operation === 'forward';
  const { sign = forward ? -1 : 1, modeOrder = 'centered', method = 'fast', verify = 0 } = spec;
  const accuracy = resolveAccuracy(spec, data, defaults);
  const descr = precisions[accuracy.precision].complex;
  const batch = elementCount(batchAxes);
  const modeCount = elementCount(modes);

  const [inputCount, outputCount] = forward ? [modeCount, nodes.count] : [nodes.count, modeCount];
  const direct = exactTerms(spec, inputCount, batch * outputCount);
  return {
    outputs: {
      [forward ? 'samples' : 'coefficients']: { descr, shape: [...batchAxes, ...(forward ? nodes.axes : modes)] },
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
    },
    direct,
    leastMemory: { field: 'modes', bytes: dataBytes({ descr, shape: modes }) },
    weight: batch * (nodes.count + modeCount) + direct.terms,
  };
}
