import { Readable } from 'node:stream';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { ArrayValues } from '../arrays/values.js';
import { elementCount } from '../spec/dtype.js';

const cellsPerPiece = 64;
const charactersPerWrite = 2 ** 16;

/**
 * A vector is one column, or two if complex. Otherwise the last axis runs along a row, with cells such as 1+2j.
 * A long line comes in several pieces.
 */
export function* csvLines({ shape, real, imag }: ArrayValues): Iterable<string> {
  const vector = shape.length < 2;
  const width = vector ? 1 : shape[shape.length - 1];
  const cell = (at: number): string => {
    if (!imag) return String(real[at]);
    return vector ? `${real[at]},${imag[at]}` : `${real[at]}${imag[at] < 0 ? '' : '+'}${imag[at]}j`;
  };
  if (vector) yield imag ? 'real,imag\n' : 'value\n';
  for (let start = 0, count = elementCount(shape); start < count; ) {
    const restOfRow = width - (start % width);
    const length = Math.min(restOfRow, cellsPerPiece);
    yield Array.from({ length }, (_, column) => cell(start + column)).join() + (length === restOfRow ? '\n' : ',');
    start += length;
  }
}

/** Written as it is read, so that a large array does not hold up the API's other requests. */
export function csvStream(pieces: Iterable<string>): Readable {
  async function* writes(): AsyncIterable<string> {
    let text = '';
    for (const piece of pieces) {
      text += piece;
      if (text.length < charactersPerWrite) continue;
      yield text;
      text = '';
      await yieldToOthers();
    }
    yield text;
  }
  return Readable.from(writes(), { objectMode: false });
}
