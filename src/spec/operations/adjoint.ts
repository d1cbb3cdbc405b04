import { Modes } from '../fields.js';
import { defineOperation } from '../operation.js';
import { batchAxes, checkModes, checkWeights, pointsOf } from '../shapes.js';
import { planTransform, transformFields, transformRequest } from './transform.js';

export const adjoint = defineOperation({
  name: 'adjoint',
  description: 'Samples to coefficients: h[k] = Σ w[j] f[j] exp(+2πi k·x[j])',
  commandExample: '--nodes nodes.npy --samples samples.npy --modes 256x256 --out image.npy --plot image.png',
  inputs: { nodes: {}, samples: { complex: true }, weights: { optional: true } },
  outputs: { coefficients: {} },
  fields: { modes: Modes, ...transformFields },
  ...transformRequest,
  plan(spec, inputs, defaults) {
    const data = inputs.samples;
    const nodes = pointsOf('nodes', inputs.nodes);
    checkModes(spec.modes, nodes);
    checkWeights(inputs.weights, nodes);
    const batch = batchAxes('samples', data, nodes.axes, 'inputs.nodes');
    return planTransform(spec, { operation: 'adjoint', nodes, modes: spec.modes, batchAxes: batch, data }, defaults);
  },
});
