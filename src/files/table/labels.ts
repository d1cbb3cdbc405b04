/**
 * Numbers the ids or the bands of a table, in the order in which they first come.
 *
 * A table in the order of time has another id in nearly every row. Making a string of each, to find it in a Map and pass
 * it between threads, would take most of the reading time. So the labels stay UTF-8, in a hash table of typed arrays.
 */
import { randomFillSync } from 'node:crypto';
import { areSameBytes, viewOf } from './bytes.js';

/** In characters. */
export const longestLabel = 200;
const mostLabelBytes = 3 * longestLabel;
/** The code of a name that is left out. */
export const noLabel = -1;

/** Labels one after another, as they pass between threads. */
export interface PackedLabels {
  bytes: Uint8Array;
  /** Where each starts, and then the end. */
  starts: Uint32Array;
  hashes: Int32Array;
}

/**
 * Tabulation hashing has a random word for each byte at each place, so no file can be written to make its ids collide.
 * The words are shared, and so pass to a thread without a copy.
 */
export function newHashWords(): Int32Array {
  return randomFillSync(new Int32Array(new SharedArrayBuffer(256 * mostLabelBytes * Int32Array.BYTES_PER_ELEMENT)));
}

/** The labels whose memory is fetched together. */
const batchLength = 256;
/** Takes what they load, which would otherwise be optimised away. */
const prefetched = new Int32Array(1);

export class Labels {
  count = 0;
  /** The bytes of the longest. */
  width = 0;
  readonly #hashWords: Int32Array;
  readonly #accept: (name: string) => string | undefined;
  #bytes = Buffer.allocUnsafeSlow(mostLabelBytes);
  #view = viewOf(this.#bytes);
  #starts = new Uint32Array(16);
  #hashes = new Int32Array(this.#starts.length);
  /** Pairs of a hash and a code + 1, with 0 where a slot is free. At most half are in use. */
  #slots = new Int32Array(4 * this.#starts.length);
  #lastName: string | undefined;
  #lastCode = noLabel;

  /**
   * Labels that pass from one to another need the same `hashWords` in both.
   * A name of 1 to `longestLabel` ASCII characters is its own label. `accept` gives any other's, no longer, or leaves it out.
   */
  constructor(hashWords: Int32Array, accept: (name: string) => string | undefined = (name) => name) {
    this.#hashWords = hashWords;
    this.#accept = accept;
  }

  codeOf(name: string): number {
    if (name !== this.#lastName) {
      this.#lastCode = this.#codeOfName(name);
      this.#lastName = name;
    }
    return this.#lastCode;
  }

  /** Its label is written behind the others, where there is always room for one. */
  #codeOfName(name: string): number {
    const [bytes, start] = [this.#bytes, this.#starts[this.count]];
    let isShortAscii = name !== '' && name.length <= longestLabel;
    for (let at = 0; isShortAscii && at < name.length; at++) {
      isShortAscii = name.charCodeAt(at) <= 0x7f;
      bytes[start + at] = name.charCodeAt(at);
    }
    if (isShortAscii) return this.codeOfBytes(this.#view, start, start + name.length);
    const label = this.#accept(name);
    return label === undefined ? noLabel : this.codeOfBytes(this.#view, start, start + bytes.write(label, start));
  }

  /** For a label that needs no accepting. */
  codeOfBytes(bytes: DataView, start: number, end: number): number {
    const words = this.#hashWords;
    let hash = 0;
    for (let at = start, row = 0; at < end; at++, row += 256) hash ^= words[row + bytes.getUint8(at)];
    return this.#find(hash, bytes, start, end);
  }

  /** The code here of each of another's labels, or of some that follow each other. */
  codesOf({ bytes, starts, hashes }: PackedLabels, first = 0, count = hashes.length): Uint32Array {
    const [view, end] = [viewOf(bytes), Math.min(first + count, hashes.length)];
    const codes = new Uint32Array(end - first);
    for (let at = first; at < end; at++) {
      if (at % batchLength === 0) prefetched[0] = this.#prefetch(hashes.subarray(at, at + batchLength));
      codes[at - first] = this.#find(hashes[at], view, starts[at], starts[at + 1]);
    }
    return codes;
  }

  bytesOf(code: number): Buffer {
    return this.#bytes.subarray(this.#starts[code], this.#starts[code + 1]);
  }

  get packed(): PackedLabels {
    const { count } = this;
    return { bytes: this.#bytes, starts: this.#starts.subarray(0, count + 1), hashes: this.#hashes.subarray(0, count) };
  }

  /**
   * Among a million labels, finding one waits for the memory three times. In this short loop the waits of many overlap.
   */
  #prefetch(hashes: Int32Array): number {
    let sum = 0;
    for (let at = 0; at < hashes.length; at++)
      sum += this.#bytes[this.#starts[this.#slots[this.#firstSlot(hashes[at]) + 1]]];
    return sum;
  }

  #find(hash: number, bytes: DataView, start: number, end: number): number {
    const slots = this.#slots;
    for (let slot = this.#firstSlot(hash); slots[slot + 1] !== 0; slot = this.#slotAfter(slot)) {
      if (slots[slot] === hash && this.#equals(slots[slot + 1] - 1, bytes, start, end)) return slots[slot + 1] - 1;
    }
    return this.#add(hash, bytes, start, end);
  }

  #firstSlot(hash: number): number {
    return hash & (this.#slots.length - 2);
  }

  #slotAfter(slot: number): number {
    return (slot + 2) & (this.#slots.length - 1);
  }

  #equals(code: number, bytes: DataView, start: number, end: number): boolean {
    const own = this.#starts[code];
    return this.#starts[code + 1] - own === end - start && areSameBytes(this.#view, own, bytes, start, end - start);
  }

  #add(hash: number, bytes: DataView, start: number, end: number): number {
    let used = this.#starts[this.count];
    for (let at = start; at < end; at++) this.#bytes[used++] = bytes.getUint8(at);
    this.#hashes[this.count] = hash;
    this.#starts[++this.count] = used;
    this.#enter(hash, this.count);
    this.width = Math.max(this.width, end - start);
    if (used + mostLabelBytes > this.#bytes.length) this.#growBytes();
    if (this.count + 1 === this.#starts.length) this.#growSlots();
    return this.count - 1;
  }

  #enter(hash: number, entry: number): void {
    let slot = this.#firstSlot(hash);
    while (this.#slots[slot + 1] !== 0) slot = this.#slotAfter(slot);
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = entry;
  }

  #growBytes(): void {
    const bytes = this.#bytes;
    this.#bytes = Buffer.allocUnsafeSlow(2 * bytes.length);
    this.#bytes.set(bytes);
    this.#view = viewOf(this.#bytes);
  }

  #growSlots(): void {
    const [starts, hashes] = [this.#starts, this.#hashes];
    [this.#starts, this.#hashes] = [new Uint32Array(2 * starts.length), new Int32Array(2 * hashes.length)];
    this.#starts.set(starts);
    this.#hashes.set(hashes);
    this.#slots = new Int32Array(2 * this.#slots.length);
    for (let code = 0; code < this.count; code++) this.#enter(hashes[code], code + 1);
  }
}
