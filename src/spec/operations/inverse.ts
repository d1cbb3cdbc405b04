import { Type } from 'typebox';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { elementCount } from '../dtype.js';
import { fieldError } from '../errors.js';
import {
  accuracyFields,
  Closed,
  conventionFields,
  defaultIterations,
  Iterations,
  Modes,
  methodFields,
  OneOf,
  toleranceRange,
} from '../fields.js';
import { Encoding, encodingInputs, itemFields } from '../imaging.js';
import { maxReportedSteps } from '../limits.js';
import { defineOperation } from '../operation.js';
import { AxisPeriods, resolvePeriod } from '../period.js';
import { Batch } from '../request.js';
import { exactTerms } from './transform.js';

/** The solution, the residual, the direction and its image. */
const vectorsOfSolver = 4;
/** The condition number and a large mean both magnify A's error, so in double it is finer than a transform's. */
const defaultTolerances = { single: precisions.single.tolerance, double: 1e-10 };

const defaultPenaltyIterations = 100;

const Penalty = Closed(
  {
    kind: OneOf(
      ['wavelet', 'tv'],
      "`wavelet` is the 1-norm of the details in Daubechies' db4 basis, and `tv` the isotropic total variation",
    ),
    weight: Type.Number({ minimum: 0, maximum: 1e300 }),
  },
  { title: 'Penalty', description: 'Adds weight · R(c) to the objective, for compressed sensing' },
);

/** Its members of a job's `report`. */
export const inverseReport = {
  residuals: Type.Optional(
    Type.Array(Type.Number(), {
      description: `For \`inverse\`: the normal equations' relative residual after each of the last ${maxReportedSteps} steps, the largest of the batch`,
    }),
  ),
  objectives: Type.Optional(
    Type.Array(Type.Number(), {
      description: 'For `inverse`: the objective after each of the same steps, summed over the batch',
    }),
  ),
  steps: Type.Optional(Type.Integer({ description: 'For `inverse`: how many steps it took' })),
  converged: Type.Optional(Type.Boolean({ description: 'For `inverse`: whether every item reached `residual`' })),
};

export const inverse = defineOperation({
  name: 'inverse',
  description:
    'Samples to the coefficients that minimise ½‖W^½(Ac − f)‖² + ½λ‖c − prior‖² + any penalty: least squares, CG-SENSE or compressed sensing',
  commandExample: 'scan.npz --pick nodes=traj,samples=ksp --modes 256x256 --out image.npy',
  inputs: {
    nodes: {},
    samples: { complex: true },
    ...encodingInputs,
    initial: { optional: true, complex: true },
    prior: { optional: true, complex: true },
  },
  outputs: { coefficients: {}, residuals: { optional: true }, objectives: { optional: true } },
  fields: {
    modes: Type.Optional(Modes),
    iterations: Type.Optional({
      ...Iterations,
      description: `The most steps; ${defaultIterations} by default, or ${defaultPenaltyIterations} with a penalty`,
    }),
    regularization: Type.Optional(Type.Number({ minimum: 0, description: 'λ; 0 by default' })),
    penalty: Type.Optional(Penalty),
    residual: Type.Optional(
      Type.Number({
        minimum: 0,
        maximum: 1,
        description:
          "The normal equations' relative residual to stop at; 1e-12 by default, or 1e-6 in single precision",
      }),
    ),
    tolerance: Type.Optional(
      Type.Number({
        ...toleranceRange,
        description: `The relative error of A; ${defaultTolerances.double} by default, or ${defaultTolerances.single} in single precision`,
      }),
    ),
    precision: accuracyFields.precision,
    ...conventionFields,
    method: methodFields.method,
    ...itemFields,
  },
  filled: ['modes', 'iterations', 'regularization', 'precision', 'sign', 'modeOrder', 'method'],
  derived: { batch: Batch, period: AxisPeriods },
  plan(spec, { samples, initial, prior, ...inputs }, defaults) {
    const encoding = new Encoding(spec, inputs);
    const { modes, nodes, coils } = encoding;
    const leading = encoding.batchOfSamples(samples);
    encoding.checkImages('initial', initial, leading);
    encoding.checkImages('prior', prior, leading);
    if (prior && spec.regularization === undefined)
      throw fieldError('invalid_spec', 'regularization', 'inputs.prior requires it, as the λ of ½λ‖c − prior‖²');

    const precision = resolvePrecision(spec, samples, defaults);
    const tolerance = resolveTolerance({ tolerance: defaultTolerances[precision], ...spec }, precision);
    const { regularization = 0, residual, penalty, perItem } = spec;
    const { iterations = penalty ? defaultPenaltyIterations : defaultIterations } = spec;
    const { sign = -1, modeOrder = 'centered', method = 'fast' } = spec;
    const descr = precisions[precision].complex;
    const batch = elementCount(leading);
    const transforms = (2 * iterations + 1) * batch;
    const direct = exactTerms(spec, elementCount(modes), transforms * coils * nodes.points.count);
    const history = iterations > maxReportedSteps && { descr: precisions.double.real, shape: [iterations] };
    return {
      outputs: {
        coefficients: { descr, shape: [...leading, ...modes] },
        ...(history && { residuals: history }),
        ...(history && penalty && { objectives: history }),
      },
      request: {
        operation: 'inverse',
        modes,
        batch,
        precision,
        ...(method === 'fast' && { tolerance }),
        iterations,
        regularization,
        ...(penalty && { penalty }),
        ...(residual !== undefined && { residual }),
        sign,
        modeOrder,
        method,
        ...resolvePeriod(spec, modes.length),
        ...(perItem && { perItem }),
      },
      direct,
      leastMemory: encoding.leastMemory(descr, vectorsOfSolver),
      weight: transforms * encoding.weight + direct.terms,
    };
  },
});
