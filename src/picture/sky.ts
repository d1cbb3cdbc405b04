/** A radio image as astronomers see the sky: north up, and east to the left. */
import { angleUnits } from '../formats/angles.js';
import { beamSums, type SkySettings } from '../formats/fits-image.js';
import { elementCount } from '../spec/dtype.js';
import type { Job } from '../spec/resources.js';
import type { Image } from './figure.js';
import { edgesOf } from './modes.js';
import { Raster } from './reduce.js';
import type { Scan } from './source.js';

export async function skyImage(job: Job, item: number, scan: Scan): Promise<Image> {
  const { image } = job.outputs;
  const { modes, pixelSize, center } = job.settings as SkySettings;
  const [alongL, alongM] = modes;
  const sum = beamSums(job, elementCount(image.shape.slice(0, -2)))?.[item];
  const raster = new Raster(alongM, alongL);
  await scan(image, item * alongL * alongM, alongL * alongM, (value, index) =>
    raster.set(alongM - 1 - (index % alongM), alongL - 1 - Math.floor(index / alongM), value / (sum ?? 1)),
  );
  const [width, height] = modes.map((size, axis) => size * pixelSize[axis]);
  const [unit, radians] = Object.entries(angleUnits).find(([, size]) => width >= 4 * size) ?? ['mas', angleUnits.mas];
  const [[west, east], [south, north]] = modes.map((size, axis) =>
    edgesOf(size).map((edge) => (center[axis] + edge * pixelSize[axis]) / radians),
  );
  return {
    x: { label: `l, east of the phase centre (${unit})`, range: [east, west] },
    y: { label: `m, north of the phase centre (${unit})`, range: [south, north] },
    scale: { label: sum ? 'flux per beam' : 'value', range: raster.range() },
    aspect: width / height,
    cells: raster.cells,
  };
}
