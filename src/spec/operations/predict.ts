import { precisions } from '../accuracy.js';
import { elementCount } from '../dtype.js';
import { defineOperation } from '../operation.js';
import { shapeError } from '../shapes.js';
import { planRadio, radioFields, radioRequest, visibilityAxes } from './radio.js';

export const predict = defineOperation({
  name: 'predict',
  description: 'A sky image to radio visibilities: V = weight · Σ I[l, m] exp(−2πi (ul + vm − w(n − 1))) / n',
  commandExample: '--uvw uvw.npy --channels channels.npy --image sky.npy --pixel-size 1e-5 --out visibilities.npy',
  inputs: { uvw: {}, channels: {}, image: {}, weights: { optional: true }, flags: { optional: true } },
  outputs: { visibilities: {} },
  fields: radioFields,
  ...radioRequest,
  plan(spec, { image, weights, flags, ...inputs }, defaults) {
    if (image.shape.length < 2 || image.shape.includes(0)) {
      throw shapeError('image', '(…, N₁, N₂), with no empty axis', image);
    }
    const axes = visibilityAxes(inputs);
    const modes = image.shape.slice(-2);
    const shape = [...image.shape.slice(0, -2), ...axes];
    const sums = { terms: elementCount(modes), outputs: elementCount(axes) };
    const plan = planRadio(spec, { shape, modes, data: image, weights, flags }, sums, defaults);
    return {
      ...plan,
      outputs: { visibilities: { descr: precisions[plan.request.precision].complex, shape } },
      request: { operation: 'predict', ...plan.request },
    };
  },
});
