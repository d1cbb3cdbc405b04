import { elementCount } from '../arrays/dtype.js';
import type { ArrayValues } from '../arrays/values.js';

/** A vector is one column, or two if complex. Otherwise the last axis runs along a row, with cells such as 1+2j. */
export function* csvLines({ shape, real, imag }: ArrayValues): Iterable<string> {
  const vector = shape.length < 2;
  const width = vector ? 1 : shape[shape.length - 1];
  const cell = (at: number): string => {
    if (!imag) return String(real[at]);
    return vector ? `${real[at]},${imag[at]}` : `${real[at]}${imag[at] < 0 ? '' : '+'}${imag[at]}j`;
  };
  if (vector) yield imag ? 'real,imag\n' : 'value\n';
  for (let start = 0, count = elementCount(shape); start < count; start += width) {
    yield `${Array.from({ length: width }, (_, column) => cell(start + column)).join()}\n`;
  }
}
