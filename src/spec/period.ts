import { type Static, type TObject, Type } from 'typebox';
import { fieldError } from './errors.js';
import { PeriodLength, type periodFields } from './fields.js';

type Stated = Static<TObject<typeof periodFields>>;

/** The engine takes a period for each axis. */
export const AxisPeriods = Type.Optional(Type.Array(PeriodLength));

/** A spec's `units` or `period` as the engine takes them. */
export function resolvePeriod(
  { units, period }: Stated,
  dimensions: number,
): Pick<Stated, 'units'> & { period?: number[] } {
  if (period === undefined) return units ? { units } : {};
  if (units)
    throw fieldError('invalid_spec', 'period', 'expected `period` or `units`, got both; each states the period');
  if (!Array.isArray(period)) return { period: Array.from({ length: dimensions }, () => period) };
  if (period.length === dimensions) return { period };
  const detail = `expected a number, or ${dimensions} of them, one for each column of inputs.nodes, got ${period.length}`;
  throw fieldError('shape_mismatch', 'period', detail);
}
