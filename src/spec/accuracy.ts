/** How a job's precision and tolerance follow from its spec, its data and the worker's defaults. */
import { type ArrayLayout, dtypeOf } from './dtype.js';
import { fieldError } from './errors.js';
import type { JobDefaults } from './operation.js';

export const precisions = {
  single: { floor: 1e-7, tolerance: 1e-5, real: '<f4', complex: '<c8' },
  double: { floor: 1e-13, tolerance: 1e-6, real: '<f8', complex: '<c16' },
} as const;
export type Precision = keyof typeof precisions;

interface Stated {
  precision?: Precision;
  tolerance?: number;
}

export function resolvePrecision(spec: Stated, data: Pick<ArrayLayout, 'descr'>, defaults: JobDefaults): Precision {
  if (spec.precision) return spec.precision;
  if (defaults.CUNFFT_DOUBLE_PRECISION) return 'double';
  if (['float16', 'float32', 'complex64'].includes(dtypeOf(data.descr).name)) return 'single';
  // A worker's preference for single gives way to a tolerance that needs double.
  const singleWillDo = (spec.tolerance ?? 1) >= precisions.single.floor;
  return defaults.CUNFFT_DOUBLE_PRECISION === false && singleWillDo ? 'single' : 'double';
}

export function resolveTolerance(spec: Stated, precision: Precision): number {
  const { floor, tolerance: standard } = precisions[precision];
  const tolerance = spec.tolerance ?? standard;
  if (tolerance >= floor) return tolerance;
  const hint = precision === 'single' ? `; "precision": "double" reaches ${precisions.double.floor}` : '';
  throw fieldError(
    'tolerance_unreachable',
    'tolerance',
    `expected at least ${floor}, the floor in ${precision} precision, got ${tolerance}${hint}`,
  );
}
