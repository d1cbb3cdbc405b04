/** What a job's BART files say together: whether they fit each other, and the fields that they imply. */
import { basename } from 'node:path';
import { elementCount } from '../spec/dtype.js';
import { type Cfl, cflError, dimension, formatSizes, padded, withoutLastOnes } from './cfl.js';
import { blocksOf } from './floats.js';

interface Kind {
  description: string;
  /** The dimensions that must have a certain size. */
  fixed: Record<number, number>;
}

const image: Kind = { description: 'an image', fixed: {} };
const kinds: Record<string, Kind> = {
  nodes: { description: 'a trajectory of 3 × readout × spokes, as `bart traj` writes', fixed: { 0: 3, 3: 1 } },
  weights: { description: '1 × readout × spokes', fixed: { 0: 1, 3: 1 } },
  samples: { description: 'k-space on a trajectory, of 1 × readout × spokes × coils', fixed: { 0: 1 } },
  sensitivities: image,
  coefficients: image,
  initial: image,
  prior: image,
};

/** The inputs that all frames may share. If one of them has frames, each frame has an operator of its own. */
export const operatorInputs = ['nodes', 'weights', 'sensitivities'];
/** A trajectory may pass the edge, at N/2, by this much of N, as gradient delays make it do. */
const edgeAllowance = 0.1;

export interface ScanFields {
  modes?: number[];
  units?: string;
  period?: unknown;
  perItem?: boolean;
}

export interface BartScan {
  /** The user's, and those that the files imply. */
  fields: ScanFields;
  /** How many of x, y and z are used. */
  rank: number;
  hasMaps: boolean;
  coils: number;
  /** The sizes of dimensions 5 to 15. */
  frames: number[];
}

export const framesOf = ({ sizes }: Cfl): number[] => sizes.slice(dimension.frames);
export const hasFrames = (file: Cfl): boolean => elementCount(framesOf(file)) > 1;

function checkKind(input: string, { path, sizes }: Cfl, hasMaps: boolean): void {
  // The service names an input that it does not know.
  const kind = kinds[input] ?? image;
  const refuse = (expected: string): never => {
    throw cflError(path, `for ${input}, expected ${expected}, got ${formatSizes(sizes)}`);
  };
  if (Object.entries(kind.fixed).some(([index, size]) => sizes[Number(index)] !== size)) refuse(kind.description);
  if (sizes[dimension.maps] > 1) refuse('one set of maps in dimension 4, as `bart ecalib -m1` makes');
  if (hasMaps && kind === image && input !== 'sensitivities' && sizes[dimension.coils] > 1) {
    refuse('no coils in dimension 3, since there are sensitivities');
  }
}

/** As in BART, a file with one frame in some dimension serves all the others' frames there. */
function commonFrames(files: Cfl[]): number[] {
  return framesOf(files[0]).map((_, index) => {
    const at = dimension.frames + index;
    const [first, ...others] = files.filter(({ sizes }) => sizes[at] > 1);
    const odd = others.find(({ sizes }) => sizes[at] !== first.sizes[at]);
    if (!odd) return first?.sizes[at] ?? 1;
    const expected = `1 or ${first.sizes[at]} in dimension ${at}, like ${basename(first.path)}`;
    throw cflError(odd.path, `expected ${expected}, got ${odd.sizes[at]}`);
  });
}

/** The service would say the same, but of its own axes, which are not those that the user knows. */
function checkAlike(file: Cfl | undefined, other: Cfl | undefined, names: Record<number, string>): void {
  if (!file || !other) return;
  for (const [at, name] of Object.entries(names)) {
    const [got, expected] = [file, other].map(({ sizes }) => sizes[Number(at)]);
    if (got === expected) continue;
    throw cflError(
      file.path,
      `expected ${expected} in dimension ${at}, the ${name}, like ${basename(other.path)}, got ${got}`,
    );
  }
}

function checkFit({ nodes, samples, weights, sensitivities }: Record<string, Cfl | undefined>): void {
  for (const file of [samples, weights]) checkAlike(file, nodes, { 1: 'readout', 2: 'spokes' });
  checkAlike(sensitivities, samples, { [dimension.coils]: 'coils' });
}

/** The largest |k| on each axis. A NaN is left for the service to refuse. */
async function reachOf(trajectory: Cfl): Promise<number[]> {
  const reach = [0, 0, 0];
  let axis = 0;
  for await (const block of blocksOf(trajectory, 0, elementCount(trajectory.sizes))) {
    for (let at = 0; at < block.length; at += 2, axis = (axis + 1) % 3) {
      if (Number.isFinite(block[at])) reach[axis] = Math.max(reach[axis], Math.abs(block[at]));
    }
  }
  return reach;
}

/** Samples beyond the edge would be folded onto others, and spoil the image. */
function checkReach({ path }: Cfl, reach: number[], modes: number[]): void {
  const sizes = padded(modes, 3);
  const axis = reach.findIndex((k, index) => k > (0.5 + edgeAllowance) * sizes[index]);
  if (axis < 0) return;
  const reaches = `k${'xyz'[axis]} reaches ${Number(reach[axis].toPrecision(4))}`;
  const ways = 'scale it with `bart scale`, enlarge the image, or have it folded with --units pixels';
  throw cflError(path, `${reaches}, but an image of ${sizes.join(' × ')} ends at ${sizes[axis] / 2}; ${ways}`);
}

/** `inputs` names all of the job's inputs, and `files` holds those that are BART's. */
export async function surveyScan(files: Record<string, Cfl>, inputs: string[], stated: ScanFields): Promise<BartScan> {
  const hasMaps = inputs.includes('sensitivities');
  const entries = Object.entries(files);
  for (const [input, file] of entries) checkKind(input, file, hasMaps);
  checkFit(files);
  const frames = commonFrames(Object.values(files));
  const perItem = stated.perItem || operatorInputs.some((input) => files[input] && hasFrames(files[input]));

  const { nodes } = files;
  const impliesUnits = nodes && stated.units === undefined && stated.period === undefined;
  const units = impliesUnits ? 'pixels' : stated.units;
  const reach = nodes ? await reachOf(nodes) : [];
  // BART's own estimate of the image's size.
  const reached = reach.map((k) => 2 * Math.ceil(k) || 1);
  const mayEstimate = nodes && units === 'pixels' && !inputs.some((input) => kinds[input] === image);
  const spaces = entries.filter(([input]) => kinds[input] === image).map(([, { sizes }]) => sizes.slice(0, 3));
  const size = stated.modes ?? spaces.at(0) ?? (mayEstimate ? reached : undefined);
  if (impliesUnits && size) checkReach(nodes, reach, size);
  const rank = Math.max(...[reached, size ?? [], ...spaces].map((sizes) => withoutLastOnes(sizes).length));

  const coils = Math.max(...entries.map(([, { sizes }]) => sizes[dimension.coils]));
  return {
    fields: { modes: size && padded(size, rank), units, perItem: perItem || undefined },
    rank,
    hasMaps,
    coils,
    frames,
  };
}
