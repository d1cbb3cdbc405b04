/**
 * Brings each curve's rows together, in bounded memory. The rows wait in a spool, in blocks. If they came in another
 * order, the counts of the curves give each row its place. Each block is then written again, sorted by the window of
 * places that its rows fall in, so that a window can be filled from one run of every block.
 */
import type { Spool } from '../table/spool.js';

type Numbers = Float64Array | Float32Array | Uint32Array | Uint16Array;
interface NumbersType {
  new (source: number | ArrayBuffer): Numbers;
  BYTES_PER_ELEMENT: number;
}

/** Where each column of some rows is in the spool. */
interface Block {
  rows: number;
  positions: Record<string, number>;
  /** Once sorted: the first row of each window, and then the end. */
  runs?: Uint32Array;
}

/** A block is dealt with in one turn of the event loop. */
const blockRows = 2 ** 18;

export class CurveSorter {
  rows = 0;
  /** The rows of each curve. */
  readonly counts: number[] = [];
  readonly #spool: Spool;
  readonly #windowRows: number;
  readonly #blocks: Block[] = [];
  readonly #types: Record<string, NumbersType> = { places: Uint32Array };
  #lastCurve = 0;
  #isSorted = true;

  constructor(spool: Spool, windowRows = 2 ** 22) {
    this.#spool = spool;
    this.#windowRows = windowRows;
  }

  /** Rows, and the curve of each if there are several. Curves are numbered from 0, and there are `curveCount` so far. */
  async add(columns: Record<string, Numbers>, curves: Uint32Array, curveCount: number): Promise<void> {
    while (this.counts.length < curveCount) this.counts.push(0);
    const { length } = Object.values(columns)[0];
    for (let start = 0; start < length; start += blockRows) {
      const block: Block = { rows: Math.min(blockRows, length - start), positions: {} };
      this.#count(curves.subarray(start, start + blockRows));
      for (const [name, numbers] of Object.entries({ ...columns, curves })) {
        this.#types[name] = numbers.constructor as NumbersType;
        block.positions[name] = await this.#spool.append(numbers.subarray(start, start + blockRows));
      }
      this.#blocks.push(block);
    }
    this.rows += length;
  }

  #count(curves: Uint32Array): void {
    for (let row = 0; row < curves.length; row++) {
      const curve = curves[row];
      if (curve < this.#lastCurve) this.#isSorted = false;
      this.#lastCurve = curve;
      this.counts[curve]++;
    }
  }

  /** The first row of each curve, and then the end. */
  get offsets(): Float64Array {
    const offsets = new Float64Array(this.counts.length + 1);
    for (let curve = 0; curve < this.counts.length; curve++) offsets[curve + 1] = offsets[curve] + this.counts[curve];
    return offsets;
  }

  async #read({ positions, rows }: Block, name: string, from = 0, to = rows): Promise<Numbers> {
    const type = this.#types[name];
    const size = type.BYTES_PER_ELEMENT;
    return new type((await this.#spool.read(positions[name] + from * size, (to - from) * size)).buffer);
  }

  /** Follows the last `add`. */
  async sort(): Promise<void> {
    if (this.#isSorted) return;
    const nextPlaces = this.offsets;
    for (const block of this.#blocks) {
      const { order, places, runs } = this.#byWindow(await this.#read(block, 'curves'), nextPlaces);
      for (const name of Object.keys(block.positions).filter((each) => each !== 'curves')) {
        const sorted = scatter(await this.#read(block, name), order, new this.#types[name](block.rows));
        block.positions[name] = await this.#spool.append(sorted);
      }
      block.positions.places = await this.#spool.append(scatter(places, order, new Uint32Array(block.rows)));
      block.runs = runs;
    }
  }

  /** A counting sort. `order` is where each row goes in the block, and `places` where it goes in its window. */
  #byWindow(curves: Numbers, nextPlaces: Float64Array): Record<'order' | 'places' | 'runs', Uint32Array> {
    const [order, places] = [new Uint32Array(curves.length), new Uint32Array(curves.length)];
    const runs = new Uint32Array(Math.ceil(this.rows / this.#windowRows) + 1);
    for (let row = 0; row < curves.length; row++) {
      const place = nextPlaces[curves[row]]++;
      const window = Math.floor(place / this.#windowRows);
      order[row] = window;
      places[row] = place - window * this.#windowRows;
      runs[window + 1]++;
    }
    for (let window = 1; window < runs.length; window++) runs[window] += runs[window - 1];
    const next = runs.slice();
    for (let row = 0; row < order.length; row++) order[row] = next[order[row]]++;
    return { order, places, runs };
  }

  /** A column, curve after curve. The rows of a curve keep their order. */
  async *column(name: string): AsyncIterable<Numbers> {
    if (this.#isSorted) {
      for (const block of this.#blocks) yield await this.#read(block, name);
      return;
    }
    for (let window = 0; window * this.#windowRows < this.rows; window++) {
      const filled = new this.#types[name](Math.min(this.#windowRows, this.rows - window * this.#windowRows));
      for (const block of this.#blocks) {
        const [from = 0, to = 0] = block.runs?.subarray(window, window + 2) ?? [];
        if (to > from)
          scatter(await this.#read(block, name, from, to), await this.#read(block, 'places', from, to), filled);
      }
      yield filled;
    }
  }
}

function scatter(source: Numbers, places: Numbers, target: Numbers): Numbers {
  for (let at = 0; at < source.length; at++) target[places[at]] = source[at];
  return target;
}
