import { Type } from 'typebox';
import { Modes } from '../fields.js';
import { Encoding, encodingInputs } from '../imaging.js';
import { defineOperation } from '../operation.js';
import { planTransform, transformFields, transformRequest } from './transform.js';

export const adjoint = defineOperation({
  name: 'adjoint',
  description:
    'Samples to coefficients: h[k] = Σ w[j] f[j] exp(+2πi k·x[j]); with sensitivities, summed over the coils',
  commandExample: '--nodes nodes.npy --samples samples.npy --modes 256x256 --out image.npy --plot image.png',
  inputs: { nodes: {}, samples: { complex: true }, ...encodingInputs },
  outputs: { coefficients: {} },
  fields: { modes: Type.Optional(Modes), ...transformFields },
  ...transformRequest,
  plan(spec, inputs, defaults) {
    const data = inputs.samples;
    const encoding = new Encoding(spec, inputs);
    const batchAxes = encoding.batchOfSamples(data);
    return planTransform(spec, { operation: 'adjoint', encoding, batchAxes, data }, defaults);
  },
});
