import { Type } from 'typebox';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { elementCount } from '../dtype.js';
import { accuracyFields, conventionFields, methodFields, OneOf } from '../fields.js';
import { itemFields, NodeSets } from '../imaging.js';
import { defineOperation } from '../operation.js';
import { Batch } from '../request.js';
import { pointsOf, shapeError } from '../shapes.js';
import { exactTerms } from './transform.js';

export const type3 = defineOperation({
  name: 'type3',
  description: 'Samples to values at any frequencies: v[i] = Σ f[j] exp(+2πi k[i]·x[j]), with k the targets',
  commandExample: '--nodes nodes.csv --samples samples.csv --targets targets.csv --out values.csv',
  inputs: { nodes: {}, samples: { complex: true }, targets: {} },
  outputs: { values: {} },
  fields: {
    ...accuracyFields,
    units: Type.Optional(
      OneOf(['cycles', 'radians'], 'The phase is 2π k·x in `cycles`, the default, and k·x in `radians`'),
    ),
    sign: conventionFields.sign,
    ...methodFields,
    ...itemFields,
  },
  filled: ['precision', 'units', 'sign', 'method'],
  derived: { dimensions: Type.Integer({ minimum: 1, maximum: 3 }), batch: Batch },
  plan(spec, inputs, defaults) {
    const sets = new NodeSets(spec, inputs.nodes);
    const nodes = sets.points;
    const targets = pointsOf('targets', inputs.targets);
    const { dimensions } = nodes;
    if (targets.dimensions !== dimensions) {
      throw shapeError('targets', `points in ${dimensions} dimensions, like inputs.nodes`, inputs.targets);
    }
    const leading = sets.batchOf('samples', inputs.samples, sets.axes);
    const batch = elementCount(leading);
    const { units = 'cycles', sign = 1, method = 'fast', verify = 0, perItem } = spec;
    const precision = resolvePrecision(spec, inputs.samples, defaults);
    const tolerance = resolveTolerance(spec, precision);
    const direct = exactTerms(spec, nodes.count, batch * targets.count);
    return {
      outputs: { values: { descr: precisions[precision].complex, shape: [...leading, ...targets.axes] } },
      request: {
        operation: 'type3',
        dimensions,
        batch,
        precision,
        ...(method === 'fast' && { tolerance }),
        units,
        sign,
        method,
        ...(verify > 0 && { verify }),
        ...(perItem && { perItem }),
      },
      direct,
      // The grid's size depends on the values, and at worst every pair of points is summed.
      weight: batch * nodes.count * targets.count,
    };
  },
});
