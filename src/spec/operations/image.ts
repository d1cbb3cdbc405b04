import { Type } from 'typebox';
import { precisions } from '../accuracy.js';
import { type ArrayLayout, elementCount, formatShape } from '../dtype.js';
import { fieldError } from '../errors.js';
import { defineOperation } from '../operation.js';
import { batchAxes, shapeError } from '../shapes.js';
import { Pixels, planRadio, radioFields, radioRequest, visibilityAxes } from './radio.js';

function checkModel(model: ArrayLayout | undefined, shape: number[]): void {
  if (model && (formatShape(model.shape) !== formatShape(shape) || shape.includes(0))) {
    throw shapeError('model', `${formatShape(shape)}, like the image, with no empty axis`, model);
  }
}

export const image = defineOperation({
  name: 'image',
  description: 'Radio visibilities to a dirty image: I[l, m] = Σ Re(weight · V · exp(+2πi (ul + vm − w(n − 1)))) / n',
  commandExample: 'observation.npz --modes 2048x2048 --pixel-size 1e-5 --out dirty.fits',
  inputs: {
    uvw: {},
    channels: {},
    visibilities: { optional: true, complex: true },
    weights: { optional: true },
    flags: { optional: true },
    model: { optional: true },
  },
  outputs: { image: {} },
  fields: {
    modes: Type.Optional(Pixels),
    ...radioFields,
    psf: Type.Optional(
      Type.Boolean({ description: 'Images a source of flux 1 at the middle pixel, in place of the visibilities' }),
    ),
  },
  ...radioRequest,
  plan(spec, inputs, defaults) {
    const { visibilities, weights, flags, model } = inputs;
    const { psf = false } = spec;
    if (!visibilities && !psf) {
      throw fieldError('invalid_spec', 'inputs.visibilities', 'image requires it, unless `psf` is set');
    }
    if (model && psf) throw fieldError('invalid_spec', 'inputs.model', 'expected none with `psf`');
    if (model && model.shape.length < 2) throw shapeError('model', '(…, N₁, N₂), like the image', model);
    const modes = spec.modes ?? model?.shape.slice(-2);
    if (!modes) throw fieldError('invalid_spec', 'modes', 'image requires it, unless there is a model');

    const axes = visibilityAxes(inputs);
    const given = Object.entries({ visibilities, weights, flags }).find(([, array]) => array);
    const leading = given?.[1] ? batchAxes(given[0], given[1], axes, 'inputs.uvw and inputs.channels') : [];
    checkModel(model, [...leading, ...modes]);

    const data = visibilities ?? weights ?? { descr: precisions.double.real };
    const sums = { terms: elementCount(axes), outputs: elementCount(modes) };
    const plan = planRadio(spec, { shape: [...leading, ...axes], modes, data, weights, flags }, sums, defaults);
    // An exact residual needs the whole of the exact prediction.
    if (model && plan.direct.terms > 0) plan.direct.terms += plan.weight;
    return {
      ...plan,
      outputs: { image: { descr: precisions[plan.request.precision].real, shape: [...leading, ...modes] } },
      request: { operation: 'image', ...plan.request, ...(psf && { psf }) },
    };
  },
});
