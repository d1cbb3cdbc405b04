import { elementCount } from '../spec/dtype.js';
import type { Job } from '../spec/resources.js';

/** The last axes of an output, which hold one image, or one coil's samples of one frame. The others count such items. */
export function itemAxes({ inputs = {}, outputs, settings }: Job, output: string): number[] {
  const { modes, batch = 1, perItem } = settings as { modes: number[]; batch?: number; perItem?: boolean };
  const { shape } = outputs[output];
  if (output === 'coefficients' || output === 'image') return modes;
  if (output === 'visibilities') return shape.slice(-2);
  const points = (inputs.targets ?? inputs.nodes)?.shape;
  // A job of an earlier release does not describe its inputs.
  if (!points) return shape.slice(shape.findIndex((_, axis) => elementCount(shape.slice(0, axis)) === batch));
  const ownPoints = perItem && !inputs.targets ? points.slice(1) : points;
  return shape.slice(-Math.max(ownPoints.length - 1, 1));
}
