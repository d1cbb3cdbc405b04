/** Where the nodes of a problem lie, in cycles. */
import type { Random } from './random.js';

/** Writes the coordinates of the node with this index into `point`. */
export type Placer = (index: number, point: Float64Array, random: Random) => void;

const fraction = (value: number): number => value - Math.floor(value);

/** A unit vector. Successive ones are a golden angle apart, which covers the directions evenly at any count. */
function goldenDirection(number: number, dimensions: number): number[] {
  if (dimensions === 1) return [1];
  if (dimensions === 2) {
    const angle = (number * Math.PI * (Math.sqrt(5) - 1)) / 2;
    return [Math.cos(angle), Math.sin(angle)];
  }
  const z = fraction(0.4655712 * number);
  const azimuth = 2 * Math.PI * fraction(0.6823278 * number);
  const radius = Math.sqrt(1 - z * z);
  return [radius * Math.cos(azimuth), radius * Math.sin(azimuth), z];
}

function independent(draw: (random: Random, axis: number) => number): Placer {
  return (_, point, random) => {
    for (let axis = 0; axis < point.length; axis++) point[axis] = draw(random, axis);
  };
}

/** Spokes through 0 of 2·N₁ evenly spaced points each, stored spoke by spoke. */
function radial(modes: number[]): Placer {
  const length = 2 * modes[0];
  let spoke = -1;
  let direction: number[] = [];
  return (index, point) => {
    if (Math.floor(index / length) !== spoke) {
      spoke = Math.floor(index / length);
      direction = goldenDirection(spoke, modes.length);
    }
    const radius = (index % length) / length - 0.5;
    for (let axis = 0; axis < point.length; axis++) point[axis] = radius * direction[axis];
  };
}

/** Interleaved Archimedean spirals: a stack of them in 3D, and their projection in 1D. */
function spiral(modes: number[], count: number): Placer {
  const length = Math.ceil(count / Math.ceil(count / 8192));
  const turns = 12;
  return (index, point) => {
    const arm = Math.floor(index / length);
    const along = (index % length) / length;
    const angle = 2 * Math.PI * (turns * along + arm * 0.381966011250105);
    const last = point.length - 1;
    point[last] = (along / 2) * Math.cos(angle);
    if (last > 0) point[last - 1] = (along / 2) * Math.sin(angle);
    if (last > 1) point[0] = (arm % modes[0]) / modes[0] - 0.5;
  };
}

/** A regular lattice over the whole period in C order, as near to a cube as the count allows. */
function lattice(modes: number[], count: number): Placer {
  const side = Math.ceil(count ** (1 / modes.length) - 1e-9);
  return (index, point) => {
    for (let axis = point.length - 1, rest = index; axis >= 0; axis--, rest = Math.floor(rest / side)) {
      point[axis] = (rest % side) / side - 0.5;
    }
  };
}

export const layouts = {
  uniform: () => independent((random) => random.uniform() - 0.5),
  clustered: () => independent((random) => Math.max(-0.5, Math.min(0.5, 0.05 * random.normal()))),
  radial,
  spiral,
  lattice,
  /** All nodes within one cell of a twice oversampled grid. */
  'one-cell': (modes) => independent((random, axis) => random.uniform() / (2 * modes[axis])),
} satisfies Record<string, (modes: number[], count: number) => Placer>;

export type Layout = keyof typeof layouts;

/** Fills `nodes`, of shape (count, dimensions), with the nodes from index `first` on. */
export function placeNodes(
  nodes: Float32Array | Float64Array,
  dimensions: number,
  first: number,
  place: Placer,
  random: Random,
): void {
  const point = new Float64Array(dimensions);
  for (let node = 0; node * dimensions < nodes.length; node++) {
    place(first + node, point, random);
    for (let axis = 0; axis < dimensions; axis++) nodes[node * dimensions + axis] = point[axis];
  }
}
