/** Made-up files to try the console on. The page works them out itself. */
import { type ArrayValues, encodeNpy } from '../../arrays/values.js';
import type { Texts } from './schema.js';

export interface Example {
  operation: string;
  texts: Texts;
  files: File[];
}

const npyFiles = (arrays: Record<string, ArrayValues>): File[] =>
  Object.entries(arrays).map(([name, values]) => new File([new Uint8Array(encodeNpy(values))], `${name}.npy`));

const size = 128;
const spokes = 202;
const pointsOfSpoke = 2 * size;

/** Row, column and radius in pixels, and brightness. */
const discs = [
  [0, 0, 56, 1],
  [0, 0, 51, -0.6],
  [-16, -19, 11, 0.5],
  [-16, 19, 11, -0.3],
  [22, 0, 16, 0.3],
  [-34, 0, 4, 0.6],
];

/** J₁, as the mean over a period in Bessel's integral. */
function bessel(x: number): number {
  const steps = 256;
  const terms = Array.from({ length: steps }, (_, step) => (2 * Math.PI * step) / steps);
  return terms.reduce((sum, angle) => sum + Math.cos(angle - x * Math.sin(angle)), 0) / steps;
}

/** A radial scan of a few discs, whose Fourier transforms are known. */
function scan(): Example {
  const [nodes, real, imag, weights]: number[][] = [[], [], [], []];
  for (let point = 0; point < pointsOfSpoke; point++) {
    const frequency = (point + 0.5) / pointsOfSpoke - 0.5;
    const heights = discs.map(
      ([, , radius, level]) => (level * radius * bessel(2 * Math.PI * radius * frequency)) / frequency,
    );
    for (let spoke = 0; spoke < spokes; spoke++) {
      const [u, v] = [Math.cos, Math.sin].map((part) => frequency * part((Math.PI * spoke) / spokes));
      const sum = (part: (angle: number) => number): number =>
        discs.reduce(
          (total, [row, column], disc) => total + heights[disc] * part(-2 * Math.PI * (u * row + v * column)),
          0,
        );
      nodes.push(u, v);
      real.push(sum(Math.cos));
      imag.push(sum(Math.sin));
      weights.push((Math.PI * Math.abs(frequency)) / (spokes * pointsOfSpoke));
    }
  }
  const shape = [real.length];
  const files = npyFiles({
    nodes: { shape: [...shape, 2], real: nodes },
    samples: { shape, real, imag },
    weights: { shape, real: weights },
  });
  return { operation: 'inverse', texts: { modes: `${size}x${size}`, iterations: '12' }, files };
}

/** Scatters whole numbers over the range from 0 to 1, the same way each time. */
const scattered = (index: number): number => Math.abs(Math.sin(index * 12.9898) * 43_758.5453) % 1;

/** A pulsating star with a period of 0.5671 days, seen on 300 nights. */
function star(): Example {
  const rows = Array.from({ length: 300 }, (_, night) => {
    const time = 60_000 + Math.floor(1.3 * night) + 0.4 * scattered(night);
    const phase = (2 * Math.PI * time) / 0.5671;
    const noise = 0.1 * (scattered(night + 1000) - scattered(night + 2000));
    const magnitude = 15 + 0.3 * Math.sin(phase) + 0.12 * Math.sin(2 * phase) + 0.05 * Math.sin(3 * phase) + noise;
    return `${time.toFixed(5)},${magnitude.toFixed(3)},0.04\n`;
  });
  const files = [new File(['mjd,mag,magerr\n', ...rows], 'star.csv')];
  return { operation: 'periodogram', texts: { 'frequencies.max': '6' }, files };
}

/** l, m and flux. */
const sources = [
  [0, 0, 1],
  [0.05, -0.03, 0.7],
  [-0.07, 0.06, 0.5],
];

/** Three point sources, seen at a wavelength of 3 m. */
function sky(): Example {
  const [uvw, real, imag]: number[][] = [[], [], []];
  const rows = 2000;
  for (let row = 0; row < rows; row++) {
    const [radius, angle] = [130 * scattered(row), 2 * Math.PI * scattered(row + rows)];
    const [u, v, w] = [radius * Math.cos(angle), radius * Math.sin(angle), 30 * Math.sin(row)];
    const phases = sources.map(([l, m]) => -2 * Math.PI * (u * l + v * m - w * (Math.sqrt(1 - l * l - m * m) - 1)));
    const sum = (part: (angle: number) => number): number =>
      phases.reduce((total, phase, source) => total + sources[source][2] * part(phase), 0);
    uvw.push(3 * u, 3 * v, 3 * w);
    real.push(sum(Math.cos));
    imag.push(sum(Math.sin));
  }
  const files = npyFiles({
    uvw: { shape: [rows, 3], real: uvw },
    channels: { shape: [1], real: [299_792_458 / 3] },
    visibilities: { shape: [rows, 1], real, imag },
  });
  return { operation: 'image', texts: { modes: '128x128', pixelSize: '0.0016' }, files };
}

export const examples = { 'A radial MRI scan': scan, 'A variable star': star, 'A radio field': sky };
