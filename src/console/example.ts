/** A radial scan of a few discs, whose Fourier transforms are known, so the page can make the samples itself. */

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

export function exampleSpec(): object {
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
  const inputs = {
    nodes: { shape: [...shape, 2], real: nodes },
    samples: { shape, real, imag },
    weights: { shape, real: weights },
  };
  return { operation: 'inverse', modes: [size, size], iterations: 12, inputs };
}
