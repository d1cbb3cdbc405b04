/**
 * BART's files as .npy files. Dimensions 5 to 15 become one axis of frames, F, and dimension 3 the coils, C:
 *
 *     trajectory  3, R, S      →  ([F,] S, R, d)
 *     weights     1, R, S      →  ([F,] S, R)
 *     k-space     1, R, S, C   →  ([F,] [C,] S, R)
 *     image       X, Y, Z, C   →  ([F,] [C,] X, Y[, Z])
 */
import { encodeNpyHeader } from '../arrays/npy.js';
import { elementCount } from '../spec/dtype.js';
import { type BartScan, framesOf, hasFrames, operatorInputs } from './bart-scan.js';
import { type Cfl, dimension } from './cfl.js';
import { blocksOf, type Floats, transposed } from './floats.js';

/** How one frame of a file becomes ours. */
interface Frame {
  descr: string;
  shape: number[];
  blockElements?: number;
  convert: (block: Floats) => Floats;
}

export interface Conversion {
  shape: number[];
  npy(): AsyncIterable<Uint8Array | Floats>;
}

const nodesPerBlock = 2 ** 16;

/** The real parts of the first `kept` numbers of each `group`. */
function realParts(block: Floats, group: number, kept: number): Float32Array {
  const length = (block.length / 2 / group) * kept;
  return new Float32Array(length).map((_, at) => block[2 * (Math.floor(at / kept) * group + (at % kept))]);
}

function frameOf(input: string, { sizes }: Cfl, { rank, hasMaps }: BartScan): Frame {
  const [, readout, spokes, coils] = sizes;
  const coilAxis = coils > 1 || input === 'sensitivities' || (input === 'samples' && hasMaps) ? [coils] : [];
  const space = sizes.slice(0, 3);
  switch (input) {
    case 'nodes':
      return {
        descr: '<f4',
        shape: [spokes, readout, rank],
        blockElements: 3 * nodesPerBlock,
        convert: (block) => realParts(block, 3, rank),
      };
    case 'weights':
      return { descr: '<f4', shape: [spokes, readout], convert: (block) => realParts(block, 1, 1) };
    case 'samples':
      return { descr: '<c8', shape: [...coilAxis, spokes, readout], convert: (block) => block };
    default:
      return {
        descr: '<c8',
        shape: [...coilAxis, ...space.slice(0, rank)],
        blockElements: elementCount(space),
        convert: (volume) => transposed(volume, space.toReversed()),
      };
  }
}

function needsFrameAxis(input: string, file: Cfl, { fields, frames }: BartScan): boolean {
  if (input === 'sensitivities') return hasFrames(file);
  return Boolean(fields.perItem) || (!operatorInputs.includes(input) && elementCount(frames) > 1);
}

/** Which of a file's own frames serves frame `index` of the scan's. */
function ownFrame(file: Cfl, frames: number[], index: number): number {
  let [own, stride, rest] = [0, 1, index];
  for (const [at, size] of framesOf(file).entries()) {
    own += stride * ((rest % frames[at]) % size);
    stride *= size;
    rest = Math.floor(rest / frames[at]);
  }
  return own;
}

export function conversionOf(input: string, file: Cfl, scan: BartScan): Conversion {
  const { descr, blockElements, convert, ...frame } = frameOf(input, file, scan);
  const frameAxis = needsFrameAxis(input, file, scan) ? [elementCount(scan.frames)] : [];
  const shape = [...frameAxis, ...frame.shape];
  const frameElements = elementCount(file.sizes.slice(0, dimension.frames));
  return {
    shape,
    async *npy() {
      yield encodeNpyHeader({ descr, shape, fortranOrder: false });
      for (let index = 0; index < elementCount(frameAxis); index++) {
        const first = ownFrame(file, scan.frames, index) * frameElements;
        for await (const block of blocksOf(file, first, frameElements, blockElements)) yield convert(block);
      }
    },
  };
}
