import { Type } from 'typebox';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { type ArrayLayout, dataBytes, elementCount, formatShape } from '../dtype.js';
import { fieldError } from '../errors.js';
import {
  accuracyFields,
  conventionFields,
  defaultIterations,
  Iterations,
  Modes,
  methodFields,
  toleranceRange,
} from '../fields.js';
import { maxReportedSteps } from '../limits.js';
import { defineOperation } from '../operation.js';
import { AxisPeriods, resolvePeriod } from '../period.js';
import { Batch } from '../request.js';
import { batchAxes, checkModes, checkWeights, pointsOf, shapeError } from '../shapes.js';
import { exactTerms } from './transform.js';

/** The solution, the residual, the direction and its image. */
const vectorsOfSolver = 4;
/** The condition number and a large mean both magnify A's error, so in double it is finer than a transform's. */
const defaultTolerances = { single: precisions.single.tolerance, double: 1e-10 };

/** The axis that the coils add to the samples, if there are coils. */
function coilAxes(sensitivities: ArrayLayout | undefined, modes: number[]): number[] {
  if (!sensitivities) return [];
  const axes = batchAxes('sensitivities', sensitivities, modes, 'modes');
  if (axes.length === 1) return axes;
  throw shapeError('sensitivities', `one axis of coils before ${formatShape(modes)}`, sensitivities);
}

/** Its members of a job's `report`. */
export const inverseReport = {
  residuals: Type.Optional(
    Type.Array(Type.Number(), {
      description: `For \`inverse\`: the normal equations' relative residual after each of the last ${maxReportedSteps} steps, the largest of the batch`,
    }),
  ),
  steps: Type.Optional(Type.Integer({ description: 'For `inverse`: how many steps it took' })),
  converged: Type.Optional(Type.Boolean({ description: 'For `inverse`: whether every item reached `residual`' })),
};

export const inverse = defineOperation({
  name: 'inverse',
  description: 'Samples to coefficients by conjugate gradients on (AᴴWA + λI) c = AᴴW f; with sensitivities, CG-SENSE',
  commandExample: 'scan.npz --pick nodes=traj,samples=ksp --modes 256x256 --out image.npy',
  inputs: {
    nodes: {},
    samples: { complex: true },
    weights: { optional: true },
    sensitivities: { optional: true, complex: true },
  },
  outputs: { coefficients: {}, residuals: { optional: true } },
  fields: {
    modes: Type.Optional(Modes),
    iterations: Iterations,
    regularization: Type.Optional(Type.Number({ minimum: 0, description: 'λ; 0 by default' })),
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
  },
  filled: ['modes', 'iterations', 'regularization', 'precision', 'sign', 'modeOrder', 'method'],
  derived: { batch: Batch, period: AxisPeriods },
  plan(spec, { samples, sensitivities, ...inputs }, defaults) {
    const nodes = pointsOf('nodes', inputs.nodes);
    const modes = spec.modes ?? sensitivities?.shape.slice(-nodes.dimensions);
    if (!modes) throw fieldError('invalid_spec', 'modes', 'inverse requires it, unless there are sensitivities');
    checkModes(modes, nodes);
    if (sensitivities && modes.includes(0)) throw shapeError('sensitivities', 'no empty axis', sensitivities);
    checkWeights(inputs.weights, nodes);
    const coils = coilAxes(sensitivities, modes);
    const source = sensitivities ? 'the coils of inputs.sensitivities, and inputs.nodes' : 'inputs.nodes';
    const leading = batchAxes('samples', samples, [...coils, ...nodes.axes], source);

    const precision = resolvePrecision(spec, samples, defaults);
    const tolerance = resolveTolerance({ tolerance: defaultTolerances[precision], ...spec }, precision);
    const { iterations = defaultIterations, regularization = 0, residual } = spec;
    const { sign = -1, modeOrder = 'centered', method = 'fast' } = spec;
    const descr = precisions[precision].complex;
    const batch = elementCount(leading);
    const transforms = (2 * iterations + 1) * batch * elementCount(coils);
    const direct = exactTerms(spec, elementCount(modes), transforms * nodes.count);
    return {
      outputs: {
        coefficients: { descr, shape: [...leading, ...modes] },
        ...(iterations > maxReportedSteps && { residuals: { descr: precisions.double.real, shape: [iterations] } }),
      },
      request: {
        operation: 'inverse',
        modes,
        batch,
        precision,
        ...(method === 'fast' && { tolerance }),
        iterations,
        regularization,
        ...(residual !== undefined && { residual }),
        sign,
        modeOrder,
        method,
        ...resolvePeriod(spec, nodes.dimensions),
      },
      direct,
      leastMemory: {
        field: 'modes',
        bytes: dataBytes({ descr, shape: [vectorsOfSolver + (coils[0] ?? 0), ...modes] }),
      },
      weight: transforms * (nodes.count + elementCount(modes)) + direct.terms,
    };
  },
});
