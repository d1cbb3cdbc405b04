/** Coefficients: a line in 1D, an image in 2D, and one slice in 3D. Mode 0 is in the middle, whatever their order. */
import { elementCount } from '../spec/dtype.js';
import type { ArrayReference } from '../spec/resources.js';
import type { Axis, Image, Plot } from './figure.js';
import { Envelope, Raster } from './reduce.js';
import type { Scan } from './source.js';

export type ModeSettings = { modes: number[]; modeOrder?: string; period?: number[] };

export const half = (size: number): number => Math.floor(size / 2);

/** The outer edges of the first and the last of `size` cells, where the one in the middle is at 0. */
export const edgesOf = (size: number): number[] => [-half(size) - 0.5, size - half(size) - 0.5];

/** Where the mode that is stored at `index` stands in centred order. */
function centred({ modeOrder }: ModeSettings, index: number, size: number): number {
  return modeOrder === 'fft' ? (index + half(size)) % size : index;
}

/** Where the period is stated, mode k is the frequency k / period. */
function axisOf({ modes, period }: ModeSettings, axis: number): Axis & { step: number } {
  const subscript = modes.length > 1 ? '₁₂₃'[axis] : '';
  return period
    ? { label: `frequency${subscript} (cycles per unit of the nodes)`, step: 1 / period[axis] }
    : { label: `mode k${subscript}`, step: 1, whole: true };
}

export async function modeLine(array: ArrayReference, settings: ModeSettings, item: number, scan: Scan): Promise<Plot> {
  const [count] = settings.modes;
  const { step, ...x } = axisOf(settings, 0);
  const line = new Envelope(count);
  await scan(array, item * count, count, (value, index) => line.set(centred(settings, index, count), value));
  const first = -half(count) * step;
  return {
    x: { ...x, range: [first, first + (count - 1) * step] },
    y: { label: 'magnitude' },
    series: [{ style: 'line', points: line.points(first, step) }],
  };
}

/** The first axis runs downwards. `slice` counts in centred order. */
export async function modeImage(
  array: ArrayReference,
  settings: ModeSettings,
  { item, slice }: { item: number; slice: number },
  scan: Scan,
): Promise<Image> {
  const { modes, modeOrder } = settings;
  const [columns, rows, slices = 1] = modes.toReversed();
  const stored = modeOrder === 'fft' ? (slice + slices - half(slices)) % slices : slice;
  const raster = new Raster(rows, columns);
  await scan(array, item * elementCount(modes) + stored * rows * columns, rows * columns, (value, index) =>
    raster.set(
      centred(settings, Math.floor(index / columns), rows),
      centred(settings, index % columns, columns),
      value,
    ),
  );
  const [down, across] = [modes.length - 2, modes.length - 1].map((index) => {
    const { step, ...axis } = axisOf(settings, index);
    const [first, last] = edgesOf(modes[index]).map((edge) => edge * step);
    return { axis, first, last };
  });
  return {
    x: { ...across.axis, range: [across.first, across.last] },
    y: { ...down.axis, range: [down.last, down.first] },
    scale: { label: 'magnitude', range: raster.range() },
    aspect: columns / rows,
    cells: raster.cells,
  };
}
