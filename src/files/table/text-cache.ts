import { areSameBytes, viewOf } from './bytes.js';

const slots = 2 ** 8;

/** The text of a piece's cells. Ids and bands repeat, and finding an earlier cell is far quicker than making a string. */
export class TextCache {
  readonly #bytes: Buffer;
  readonly #words: DataView;
  readonly #starts = new Int32Array(slots);
  readonly #lengths = new Int32Array(slots).fill(-1);
  readonly #texts: string[] = Array(slots).fill('');
  readonly #decode: (start: number, end: number) => string;
  #lastSlot = 0;

  constructor(bytes: Buffer, decode: (start: number, end: number) => string) {
    this.#bytes = bytes;
    this.#words = viewOf(bytes);
    this.#decode = decode;
  }

  get(start: number, end: number): string {
    if (!this.#holds(this.#lastSlot, start, end - start)) this.#lastSlot = this.#slotOf(start, end);
    return this.#texts[this.#lastSlot];
  }

  #holds(slot: number, start: number, length: number): boolean {
    return this.#lengths[slot] === length && areSameBytes(this.#words, this.#starts[slot], this.#words, start, length);
  }

  #slotOf(start: number, end: number): number {
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + this.#bytes[at]) | 0;
    const slot = (hash ^ (hash >>> 8)) & (slots - 1);
    if (this.#holds(slot, start, end - start)) return slot;
    this.#starts[slot] = start;
    this.#lengths[slot] = end - start;
    this.#texts[slot] = this.#decode(start, end);
    return slot;
  }
}
