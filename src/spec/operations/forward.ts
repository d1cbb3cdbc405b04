import { Type } from 'typebox';
import { Modes } from '../fields.js';
import { Encoding, encodingInputs } from '../imaging.js';
import { defineOperation } from '../operation.js';
import { planTransform, transformFields, transformRequest } from './transform.js';

export const forward = defineOperation({
  name: 'forward',
  description: 'Coefficients to samples: f[j] = Σ c[k] exp(-2πi k·x[j]); with sensitivities, for each coil',
  commandExample: '--nodes nodes.npy --coefficients image.npy --out samples.npy',
  inputs: { nodes: {}, coefficients: { complex: true }, sensitivities: encodingInputs.sensitivities },
  outputs: { samples: {} },
  fields: { modes: Type.Optional(Modes), ...transformFields },
  ...transformRequest,
  plan(spec, inputs, defaults) {
    const data = inputs.coefficients;
    const encoding = new Encoding(spec, inputs);
    const batchAxes = encoding.batchOfImages('coefficients', data);
    return planTransform(spec, { operation: 'forward', encoding, batchAxes, data }, defaults);
  },
});
