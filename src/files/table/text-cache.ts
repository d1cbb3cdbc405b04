const slots = 2 ** 8;

/** The text of a piece's cells. Ids and bands repeat, and finding an earlier cell is far quicker than making a string. */
export class TextCache {
  readonly #bytes: Buffer;
  readonly #starts = new Int32Array(slots);
  readonly #lengths = new Int32Array(slots).fill(-1);
  readonly #texts: string[] = Array(slots).fill('');
  readonly #decode: (start: number, end: number) => string;

  constructor(bytes: Buffer, decode: (start: number, end: number) => string) {
    this.#bytes = bytes;
    this.#decode = decode;
  }

  get(start: number, end: number): string {
    const bytes = this.#bytes;
    const length = end - start;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + bytes[at]) | 0;
    const slot = (hash ^ (hash >>> 8)) & (slots - 1);
    if (this.#lengths[slot] === length) {
      const earlier = this.#starts[slot];
      let same = 0;
      while (same < length && bytes[earlier + same] === bytes[start + same]) same++;
      if (same === length) return this.#texts[slot];
    }
    this.#starts[slot] = start;
    this.#lengths[slot] = length;
    this.#texts[slot] = this.#decode(start, end);
    return this.#texts[slot];
  }
}
