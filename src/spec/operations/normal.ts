import { Type } from 'typebox';
import { precisions, resolvePrecision, resolveTolerance } from '../accuracy.js';
import { elementCount } from '../dtype.js';
import { accuracyFields, conventionFields, Modes, methodFields } from '../fields.js';
import { Encoding, encodingInputs, itemFields } from '../imaging.js';
import { defineOperation } from '../operation.js';
import { AxisPeriods, resolvePeriod } from '../period.js';
import { Batch } from '../request.js';
import { exactTerms } from './transform.js';

export const normal = defineOperation({
  name: 'normal',
  description: 'Coefficients to coefficients: AᴴWA c, a forward and its weighted adjoint in one step',
  commandExample: '--nodes nodes.npy --coefficients image.npy --sensitivities maps.npy --out product.npy',
  inputs: { nodes: {}, coefficients: { complex: true }, ...encodingInputs },
  outputs: { coefficients: {} },
  fields: {
    modes: Type.Optional(Modes),
    ...accuracyFields,
    ...conventionFields,
    method: methodFields.method,
    ...itemFields,
  },
  filled: ['modes', 'precision', 'sign', 'modeOrder', 'method'],
  derived: { batch: Batch, period: AxisPeriods },
  plan(spec, inputs, defaults) {
    const encoding = new Encoding(spec, inputs);
    const { modes, nodes, coils } = encoding;
    const batch = elementCount(encoding.batchOfImages('coefficients', inputs.coefficients));
    const precision = resolvePrecision(spec, inputs.coefficients, defaults);
    const tolerance = resolveTolerance(spec, precision);
    const { sign = -1, modeOrder = 'centered', method = 'fast', perItem } = spec;
    const descr = precisions[precision].complex;
    const direct = exactTerms(spec, elementCount(modes), 2 * batch * coils * nodes.points.count);
    return {
      outputs: { coefficients: { descr, shape: inputs.coefficients.shape } },
      request: {
        operation: 'normal',
        modes,
        batch,
        precision,
        ...(method === 'fast' && { tolerance }),
        sign,
        modeOrder,
        method,
        ...resolvePeriod(spec, modes.length),
        ...(perItem && { perItem }),
      },
      direct,
      leastMemory: encoding.leastMemory(descr, 2),
      weight: 2 * batch * encoding.weight + direct.terms,
    };
  },
});
