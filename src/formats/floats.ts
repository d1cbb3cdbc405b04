/** Files of little-endian floats, read a block at a time so that memory does not grow with the file. */
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { checkNpyLength, type NpyHeader, parseNpyHeader } from '../arrays/npy.js';
import { chunkBytes, lendFile } from '../runtime/lend.js';
import { dtypeOf } from '../spec/dtype.js';

export type Floats = Float32Array | Float64Array;

export interface FloatFile extends Pick<NpyHeader, 'descr' | 'offset'> {
  path: string;
}

export type NpyFile = FloatFile & NpyHeader;

const streamedElements = 2 ** 18;

/** An output of the service, which is always in C order. */
export async function openNpy(path: string): Promise<NpyFile> {
  const header = parseNpyHeader(await buffer(createReadStream(path, { end: chunkBytes })));
  checkNpyLength(header, (await stat(path)).size);
  return { path, ...header };
}

/** `count` elements from `first`, in blocks of `blockElements`. Complex ones alternate real and imaginary parts. */
export async function* blocksOf(
  { path, descr, offset }: FloatFile,
  first: number,
  count: number,
  blockElements = streamedElements,
): AsyncIterable<Floats> {
  const { itemBytes, complex } = dtypeOf(descr);
  const Block = itemBytes === (complex ? 8 : 4) ? Float32Array : Float64Array;
  for (let done = 0; done < count; done += blockElements) {
    const bytes = new Uint8Array(Math.min(blockElements, count - done) * itemBytes);
    let filled = 0;
    for await (const piece of lendFile(path, offset + (first + done) * itemBytes, bytes.length)) {
      bytes.set(piece, filled);
      filled += piece.length;
    }
    yield new Block(bytes.buffer);
  }
}

/** The same volume of complex numbers with its axes in the opposite order, in single precision. */
export function transposed(volume: Floats, [slow, middle, fast]: number[]): Float32Array {
  const result = new Float32Array(volume.length);
  for (let j = 0; j < middle; j++) {
    for (let i = 0; i < slow; i++) {
      for (let k = 0; k < fast; k++) {
        const from = 2 * ((i * middle + j) * fast + k);
        const to = 2 * ((k * middle + j) * slow + i);
        result[to] = volume[from];
        result[to + 1] = volume[from + 1];
      }
    }
  }
  return result;
}
