import { precisions, resolvePrecision } from '../accuracy.js';
import { elementCount } from '../dtype.js';
import { accuracyFields, defaultIterations, Iterations, Modes, periodFields } from '../fields.js';
import { itemFields, NodeSets } from '../imaging.js';
import { defineOperation } from '../operation.js';
import { AxisPeriods, resolvePeriod } from '../period.js';
import { checkModes } from '../shapes.js';

export const density = defineOperation({
  name: 'density',
  description: "Pipe and Menon's density compensation: weights that make the adjoint undo the forward on smooth images",
  commandExample: '--nodes nodes.npy --modes 256x256 --units pixels --out weights.npy',
  inputs: { nodes: {} },
  outputs: { weights: {} },
  fields: { modes: Modes, iterations: Iterations, precision: accuracyFields.precision, ...periodFields, ...itemFields },
  filled: ['iterations', 'precision'],
  derived: { period: AxisPeriods },
  plan(spec, inputs, defaults) {
    const { modes, iterations = defaultIterations, perItem } = spec;
    const { points: nodes, itemAxes } = new NodeSets(spec, inputs.nodes);
    checkModes(modes, nodes);
    // Nodes never set the precision, and there is no other input.
    const precision = resolvePrecision(spec, { descr: precisions.double.real }, defaults);
    return {
      outputs: { weights: { descr: precisions[precision].real, shape: [...itemAxes, ...nodes.axes] } },
      request: {
        operation: 'density',
        modes,
        iterations,
        precision,
        ...resolvePeriod(spec, nodes.dimensions),
        ...(perItem && { perItem }),
      },
      leastMemory: { field: 'modes', bytes: 16 * elementCount(modes) },
      weight: 2 * iterations * elementCount(itemAxes) * (nodes.count + elementCount(modes)),
    };
  },
});
