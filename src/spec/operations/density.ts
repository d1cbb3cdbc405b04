import { precisions, resolvePrecision } from '../accuracy.js';
import { elementCount } from '../dtype.js';
import { accuracyFields, defaultIterations, Iterations, Modes, periodFields } from '../fields.js';
import { defineOperation } from '../operation.js';
import { AxisPeriods, resolvePeriod } from '../period.js';
import { checkModes, pointsOf } from '../shapes.js';

export const density = defineOperation({
  name: 'density',
  description: "Pipe and Menon's density compensation: weights that make the adjoint undo the forward on smooth images",
  commandExample: '--nodes nodes.npy --modes 256x256 --units pixels --out weights.npy',
  inputs: { nodes: {} },
  outputs: { weights: {} },
  fields: { modes: Modes, iterations: Iterations, precision: accuracyFields.precision, ...periodFields },
  filled: ['iterations', 'precision'],
  derived: { period: AxisPeriods },
  plan(spec, inputs, defaults) {
    const { modes, iterations = defaultIterations } = spec;
    const nodes = pointsOf('nodes', inputs.nodes);
    checkModes(modes, nodes);
    // Nodes never set the precision, and there is no other input.
    const precision = resolvePrecision(spec, { descr: precisions.double.real }, defaults);
    return {
      outputs: { weights: { descr: precisions[precision].real, shape: nodes.axes } },
      request: { operation: 'density', modes, iterations, precision, ...resolvePeriod(spec, nodes.dimensions) },
      leastMemory: { field: 'modes', bytes: 16 * elementCount(modes) },
      weight: 2 * iterations * (nodes.count + elementCount(modes)),
    };
  },
});
