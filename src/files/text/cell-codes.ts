import { areSameBytes, viewOf } from '../table/bytes.js';
import { type Labels, longestLabel, noLabel } from '../table/labels.js';
import type { TextCache } from '../table/text-cache.js';

const [space, quoteMark] = Buffer.from(' "');

/** The codes that some labels have for a column's cells, without a string for each. */
export class CellCodes {
  readonly labels: Labels;
  readonly #bytes: Buffer;
  readonly #words: DataView;
  readonly #texts: TextCache;
  #lastStart = 0;
  #lastLength = -1;
  #lastCode = noLabel;

  constructor(labels: Labels, bytes: Buffer, texts: TextCache) {
    this.labels = labels;
    this.#bytes = bytes;
    this.#words = viewOf(bytes);
    this.#texts = texts;
  }

  get(start: number, end: number): number {
    const length = end - start;
    if (length === this.#lastLength && areSameBytes(this.#words, this.#lastStart, this.#words, start, length))
      return this.#lastCode;
    this.#lastCode = this.#isBareAscii(start, end)
      ? this.labels.codeOfBytes(this.#words, start, end)
      : this.labels.codeOf(this.#texts.get(start, end));
    this.#lastStart = start;
    this.#lastLength = length;
    return this.#lastCode;
  }

  /** Whether a cell is a short label with nothing to decode, unquote or trim. */
  #isBareAscii(start: number, end: number): boolean {
    const bytes = this.#bytes;
    if (end === start || end - start > longestLabel || bytes[start] <= space || bytes[end - 1] <= space) return false;
    for (let at = start; at < end; at++) if (bytes[at] > 0x7f || bytes[at] === quoteMark) return false;
    return true;
  }
}
