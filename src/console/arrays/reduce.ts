/** Bringing any number of values down to what a screen can show, without losing a peak. */
import { type Selection, visit } from './values.js';

/** `Math.hypot` is several times slower, and needed only where the squares leave a double's range. */
function magnitude(real: number, imag: number): number {
  const root = Math.sqrt(real * real + imag * imag);
  return root > 1e-150 && root < 1e150 ? root : Math.hypot(real, imag);
}

const parts = {
  magnitude,
  real: (real: number) => real,
  imaginary: (_real: number, imag: number) => imag,
  phase: (real: number, imag: number) => Math.atan2(imag, real),
};
export type Part = keyof typeof parts;

/** Evenly spaced coordinates. */
export interface Grid {
  start: number;
  step: number;
  count: number;
}

export type Range = [number, number];

/** The indices of a grid that lie in a range, and one more at each end, so that a line runs off the plot's edges. */
export function within({ start, step, count }: Grid, range: Range | undefined): { first: number; count: number } {
  if (!range) return { first: 0, count };
  const [low, high] = range.map((end) => (end - start) / step).sort((a, b) => a - b);
  const clamp = (index: number): number => Math.max(0, Math.min(count - 1, index));
  const first = clamp(Math.floor(low));
  return { first, count: Math.min(count, clamp(Math.ceil(high)) - first + 1) };
}

const bucketsOfLine = 1500;

/**
 * The lowest and highest value in each of some buckets, in order. `placeOf` gives where an index is drawn, on any
 * scale, so that buckets are equally wide on the screen.
 */
export async function outline(
  selection: Selection,
  part: Part,
  { placeOf = (index) => index, signal }: { placeOf?: (index: number) => number; signal?: AbortSignal } = {},
): Promise<{ indices: number[]; heights: number[] }> {
  const origin = placeOf(0);
  const bucketWidth = (placeOf(selection.count - 1) - origin) / bucketsOfLine || 1;
  const buckets: { low: number; lowAt: number; high: number; highAt: number }[] = [];
  const heightOf = parts[part];
  const take = (index: number, real: number, imag: number): void => {
    const height = heightOf(real, imag);
    if (Number.isNaN(height)) return;
    const at = Math.round((placeOf(index) - origin) / bucketWidth);
    const bucket = (buckets[at] ??= { low: height, lowAt: index, high: height, highAt: index });
    if (height < bucket.low) [bucket.low, bucket.lowAt] = [height, index];
    if (height > bucket.high) [bucket.high, bucket.highAt] = [height, index];
  };
  await visit(selection, take, signal);
  const points = buckets.flatMap(({ low, lowAt, high, highAt }) =>
    [...new Map([[lowAt, low] as const, [highAt, high] as const])].sort(([a], [b]) => a - b),
  );
  return { indices: points.map(([index]) => index), heights: points.map(([, height]) => height) };
}

const mostCellsAcross = 640;

/**
 * A plane of `columns` columns, in cells of `factor` by `factor` values. Each cell keeps the value that is farthest from
 * 0, so that a point source stays in view.
 */
export async function pool(
  selection: Selection,
  columns: number,
  part: Part,
  signal?: AbortSignal,
): Promise<{ cells: Float64Array[]; factor: number }> {
  const rows = selection.count / columns;
  const factor = Math.ceil(Math.max(rows, columns) / mostCellsAcross);
  const cells = Array.from({ length: Math.ceil(rows / factor) }, () => new Float64Array(Math.ceil(columns / factor)));
  const heightOf = parts[part];
  const take = (index: number, real: number, imag: number): void => {
    const row = Math.floor(index / columns);
    const [line, at] = [cells[Math.floor(row / factor)], Math.floor((index - row * columns) / factor)];
    const height = heightOf(real, imag);
    if (Math.abs(height) > Math.abs(line[at])) line[at] = height;
  };
  await visit(selection, take, signal);
  return { cells, factor };
}
