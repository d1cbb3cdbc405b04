/** The sums of `image` and `predict`, written out. They share nothing with the engine. */
import type { Values } from './problems.js';

export interface Field {
  modes: number[];
  pixelSize: number[];
  center?: number[];
  uvwSigns?: number[];
  wTerm?: boolean;
  divideByN?: boolean;
}

export interface Coverage {
  uvw: Values;
  channels: Values;
  weights?: Values;
  flags?: Values;
}

/** The pixels that are on the sky. */
export function directionsOf({ modes, pixelSize, center = [0, 0], wTerm = true, divideByN = true }: Field) {
  return Array.from({ length: modes[0] * modes[1] }, (_, pixel) => {
    const [l, m] = [Math.floor(pixel / modes[1]), pixel % modes[1]].map(
      (index, axis) => center[axis] + (index - Math.floor(modes[axis] / 2)) * pixelSize[axis],
    );
    const squaredSine = wTerm ? l * l + m * m : 0;
    const n = Math.sqrt(1 - squaredSine);
    return { pixel, l, m, n, height: -squaredSine / (1 + n), gain: divideByN ? 1 / n : 1 };
  }).filter(({ n }) => n > 1e-7);
}

/** Calls `add` with each term's visibility, its pixel, and the factor between them in an image. */
function forEachTerm(
  field: Field,
  { uvw, channels, weights, flags }: Coverage,
  items: number,
  add: (visibility: number, pixel: number, real: number, imag: number) => void,
) {
  const directions = directionsOf(field);
  const count = uvw.shape[0] * channels.real.length;
  const at = (values: Values | undefined, index: number) => values?.real[index % values.real.length];
  for (let index = 0; index < items * count; index++) {
    const weight = at(flags, index) ? 0 : (at(weights, index) ?? 1);
    if (weight === 0) continue;
    const row = Math.floor((index % count) / channels.real.length);
    const wavenumber = at(channels, index)! / 299_792_458;
    const [u, v, w] = (field.uvwSigns ?? [1, 1, 1]).map((sign, axis) => sign * uvw.real[3 * row + axis] * wavenumber);
    const firstPixel = Math.floor(index / count) * field.modes[0] * field.modes[1];
    for (const { pixel, l, m, height, gain } of directions) {
      const angle = 2 * Math.PI * ((u * l + v * m - w * height) % 1);
      add(index, firstPixel + pixel, weight * gain * Math.cos(angle), weight * gain * Math.sin(angle));
    }
  }
}

const itemsOf = ({ shape }: Values) => shape.slice(0, -2).reduce((product, length) => product * length, 1);

export function exactImage(field: Field, coverage: Coverage, visibilities: Values): Values {
  const image = new Float64Array(itemsOf(visibilities) * field.modes[0] * field.modes[1]);
  forEachTerm(field, coverage, itemsOf(visibilities), (index, pixel, real, imag) => {
    image[pixel] += visibilities.real[index] * real - (visibilities.imag?.[index] ?? 0) * imag;
  });
  return { shape: [...visibilities.shape.slice(0, -2), ...field.modes], real: image };
}

export function exactPrediction(field: Field, coverage: Coverage, image: Values): Values {
  const axes = [coverage.uvw.shape[0], coverage.channels.real.length];
  const [real, imag] = [0, 1].map(() => new Float64Array(itemsOf(image) * axes[0] * axes[1]));
  forEachTerm(field, coverage, itemsOf(image), (index, pixel, cosine, sine) => {
    real[index] += image.real[pixel] * cosine;
    imag[index] -= image.real[pixel] * sine;
  });
  return { shape: [...image.shape.slice(0, -2), ...axes], real, imag };
}
