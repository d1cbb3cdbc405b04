import { Type } from 'typebox';
import { Modes } from '../fields.js';
import { defineOperation } from '../operation.js';
import { batchAxes, checkModes, pointsOf, shapeError } from '../shapes.js';
import { planTransform, transformFields, transformRequest } from './transform.js';

export const forward = defineOperation({
  name: 'forward',
  description: 'Coefficients to samples: f[j] = Σ c[k] exp(-2πi k·x[j])',
  commandExample: '--nodes nodes.npy --coefficients image.npy --out samples.npy',
  inputs: { nodes: {}, coefficients: { complex: true } },
  outputs: { samples: {} },
  fields: { modes: Type.Optional(Modes), ...transformFields },
  ...transformRequest,
  plan(spec, inputs, defaults) {
    const data = inputs.coefficients;
    const nodes = pointsOf('nodes', inputs.nodes);
    if (spec.modes) checkModes(spec.modes, nodes);
    const modes = spec.modes ?? data.shape.slice(-nodes.dimensions);
    if (modes.length < nodes.dimensions || modes.includes(0)) {
      throw shapeError(
        'coefficients',
        `${nodes.dimensions} non-empty last axes, one for each column of inputs.nodes`,
        data,
      );
    }
    const batch = batchAxes('coefficients', data, modes, 'modes');
    return planTransform(spec, { operation: 'forward', nodes, modes, batchAxes: batch, data }, defaults);
  },
});
