/** A text file, kept as its bytes and decoded a slice at a time, so that neither memory nor any pause grows with it. */
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { ServiceError } from '../spec/errors.js';

/** Whole lines, with LF between them. `line` is the number of the first. */
export interface Slice {
  line: number;
  text: string;
}

/** In characters. */
export const longestRow = 2 ** 20;
const blockBytes = 2 ** 15;

export function lineError(line: number, detail: string): ServiceError {
  return new ServiceError('invalid_array', `line ${line}: ${detail}`);
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

export class TextFile {
  readonly #blocks: Buffer[];

  private constructor(blocks: Buffer[]) {
    this.#blocks = blocks;
  }

  static async receive(chunks: AsyncIterable<Buffer> | Iterable<Buffer>, maxBytes: number): Promise<TextFile> {
    const blocks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of chunks) {
      if (chunk.includes(0)) {
        const expected = 'a .npy file, a .npz file or a table in UTF-8';
        const got = 'another format or encoding, such as FITS, Parquet or UTF-16';
        throw new ServiceError('invalid_array', `expected ${expected}, got ${got}; save it as CSV in UTF-8`);
      }
      if (bytes + chunk.length > maxBytes) {
        const detail = `expected at most ${maxBytes} bytes of text (NFFT_MAX_JSON_BYTES); send more as a .npy file`;
        throw new ServiceError('too_large', detail);
      }
      for (let done = 0; done < chunk.length; ) {
        if (bytes % blockBytes === 0) blocks.push(Buffer.alloc(blockBytes));
        const copied = chunk.copy(blocks[blocks.length - 1], bytes % blockBytes, done);
        done += copied;
        bytes += copied;
      }
    }
    return new TextFile(blocks.map((block, at) => block.subarray(0, bytes - at * blockBytes)));
  }

  /** Other requests get their turn between slices. */
  async *slices(): AsyncGenerator<Slice> {
    const decoder = new TextDecoder();
    let [line, rest] = [1, ''];
    for (const [at, block] of this.#blocks.entries()) {
      const last = at === this.#blocks.length - 1;
      // A CR at the block's end waits for the LF that may follow it.
      const text = (rest + decoder.decode(block, { stream: !last })).replace(/\r\n|\r(?!$)|[\u2028\u2029]/g, '\n');
      const firstEnd = text.indexOf('\n');
      if ((firstEnd < 0 ? text.length : firstEnd) > longestRow) {
        throw lineError(line, 'expected a row of a table, got over a million characters; send it as a .npy file');
      }
      if (last) return yield { line, text: text.replace(/\r$/, '') };
      const end = text.lastIndexOf('\n');
      rest = text.slice(end + 1);
      if (end >= 0) yield { line, text: text.slice(0, end) };
      line += countLineEnds(text);
      await yieldToOthers();
    }
  }
}
