/**
 * Brings each curve's rows together, in bounded memory.
 *
 * While the rows come curve after curve, each column goes straight into its .npy file. Once they do not, they wait in
 * blocks, in memory or else in a spool, until the counts of the curves give each row its place. The files are then
 * written anew, by the steps of `windows.ts`.
 */
import pMap, { pMapIterable } from 'p-map';
import { pacer } from '../../runtime/pace.js';
import type { Checksum } from '../scan/checksum.js';
import { Growing } from '../scan/growing.js';
import { descrOf, type Numbers, type NumbersType, SpooledNpy } from '../scan/table-array.js';
import { callInThread, threadCount } from '../scan/threads.js';
import { readsAhead } from '../table/source.js';
import type { NewSpool, Spool } from '../table/spool.js';
import { type Columns, placeRuns, startsOf, typeOf } from './moves.js';
import * as steps from './windows.js';

const stepsModule = new URL('windows.js', import.meta.url).href;
/** A table of up to so many rows is sorted on the event loop, since starting threads would take longer. */
const lightRows = 2 ** 18;
/** The rows that the threads may hold for one table. */
const mostRowsInThreads = 2 ** 23;
/** Enough windows to keep the threads busy. With more, a parcel would hardly be worth its read from the disk. */
const usualWindowCount = 32;
const windowRowLimits = { least: 2 ** 16, most: 2 ** 22 };

/** A piece's rows, curve after curve. */
export interface GroupedPiece {
  columns: Columns;
  /** Of any of the columns. */
  checksums: Record<string, Checksum | undefined>;
  /** The table's number for each of its curves, and their rows here. Both are empty in a table of one curve. */
  curves: Uint32Array;
  counts: Uint32Array;
}

/** Numbers in memory, or their place in a spool. */
type Stowed = Numbers | { type: NumbersType; spool: Spool; position: number; length: number };

/** A piece that waits. */
interface Block {
  rows: number;
  columns: Record<string, Stowed>;
  curves: Stowed;
  counts: Stowed;
}

/** A block's parcel for each window: in memory, or from where each starts in the spool to where the next does. */
type Parcels = Uint8Array[] | Float64Array;

export class CurveSorter {
  rows = 0;
  /** By column. They are whole after `sort`. */
  files: Record<string, SpooledNpy> = {};
  readonly #newSpool: NewSpool;
  readonly #spool: Spool;
  readonly #blocks: Block[] = [];
  readonly #descrs: steps.Descrs = {};
  readonly #pace = pacer();
  readonly #counts = new Growing();
  #lastCurve = 0;
  #isSorted = true;

  constructor(newSpool: NewSpool) {
    this.#newSpool = newSpool;
    this.#spool = newSpool();
  }

  /** The rows of each curve. */
  get counts(): Float64Array {
    return this.#counts.view;
  }

  /** Curves are numbered from 0, and there are `curveCount` so far. */
  async add({ columns, checksums, curves, counts }: GroupedPiece, curveCount: number): Promise<void> {
    while (this.#counts.length < curveCount) this.#counts.push(0);
    this.#count(curves, counts);
    const { length: rows } = Object.values(columns)[0];
    const block: Block = { rows, columns: {}, curves: await this.#stow(curves), counts: await this.#stow(counts) };
    for (const [name, numbers] of Object.entries(columns)) {
      this.#descrs[name] = descrOf(numbers);
      block.columns[name] = await (this.#isSorted ? this.#write(name, numbers, checksums[name]) : this.#stow(numbers));
    }
    this.#blocks.push(block);
    this.rows += rows;
  }

  #count(curves: Uint32Array, counts: Uint32Array): void {
    const totals = this.counts;
    for (let at = 0; at < curves.length; at++) totals[curves[at]] += counts[at];
    for (let at = 0; this.#isSorted && at < curves.length; at++) {
      if (counts[at] === 0) continue;
      this.#isSorted = curves[at] >= this.#lastCurve;
      this.#lastCurve = curves[at];
    }
  }

  async #write(name: string, numbers: Numbers, checksum: Checksum | undefined): Promise<Stowed> {
    this.files[name] ??= new SpooledNpy(this.#newSpool({ mayLast: true }), this.#descrs[name]);
    const file = this.files[name];
    const position = await file.append(numbers, checksum);
    return { type: typeOf(numbers), spool: file.spool, position, length: numbers.length };
  }

  async #stow(numbers: Numbers): Promise<Stowed> {
    const spool = this.#spool;
    if (spool.mayKeep(numbers.buffer.byteLength)) return numbers;
    return { type: typeOf(numbers), spool, position: await spool.append(numbers), length: numbers.length };
  }

  /** Follows the last `add`. The rows of a curve keep their order. */
  async sort(windowRows = windowRowsFor(this.rows)): Promise<void> {
    if (this.#isSorted) return;
    const windowCount = Math.ceil(this.rows / windowRows);
    const parcels = await this.#splitBlocks(windowRows, windowCount);
    for (const { spool } of Object.values(this.files)) await spool.discard();
    this.files = {};

    const fill = async (window: number): Promise<steps.FilledWindow> => {
      const own = await pMap(parcels, (ofBlock) => this.#readParcel(ofBlock, window), { concurrency: readsAhead });
      return this.#run('fillWindow', {
        descrs: this.#descrs,
        rows: Math.min(windowRows, this.rows - window * windowRows),
        parcels: own.filter(({ length }) => length > 0),
      });
    };
    for await (const { columns, checksums } of pMapIterable(Array(windowCount).keys(), fill, atOnce(windowRows)))
      await Promise.all(Object.keys(columns).map((name) => this.#write(name, columns[name], checksums[name])));
  }

  /** Each block with the places of its runs, which follow from those of the blocks before it. */
  async *#placeBlocks(): AsyncIterable<{ block: Block; lengths: Uint32Array; places: Float64Array }> {
    const nextPlaces = startsOf(this.counts);
    for (let block = this.#blocks.shift(); block; block = this.#blocks.shift()) {
      await this.#pace();
      const [curves, lengths] = (await Promise.all([read(block.curves), read(block.counts)])) as Uint32Array[];
      yield { block, lengths, places: placeRuns(curves, lengths, nextPlaces) };
    }
  }

  async #splitBlocks(windowRows: number, windowCount: number): Promise<Parcels[]> {
    const mostRows = this.#blocks.reduce((most, { rows }) => Math.max(most, rows), 1);
    const split = pMapIterable(
      this.#placeBlocks(),
      async ({ block, lengths, places }) => {
        const columns: Columns = {};
        for (const [name, stowed] of Object.entries(block.columns)) columns[name] = await read(stowed);
        const freedBytes = Object.values(block.columns).reduce((sum, each) => sum + bytesInMemory(each), 0);
        const placed = { descrs: this.#descrs, columns, rows: block.rows, lengths, places, windowRows, windowCount };
        return { parcels: await this.#run('splitBlock', placed), freedBytes };
      },
      atOnce(mostRows),
    );
    const all: Parcels[] = [];
    for await (const { parcels, freedBytes } of split) all.push(await this.#stowParcels(parcels, freedBytes));
    return all;
  }

  /** They may take the memory that their block has left. */
  async #stowParcels(parcels: Uint8Array[], freedBytes: number): Promise<Parcels> {
    const [spool, starts] = [this.#spool, startsOf(parcels.map(({ length }) => length))];
    if (spool.mayKeep(starts[parcels.length] - freedBytes)) return parcels;
    const first = spool.size;
    for (const parcel of parcels) await spool.append(parcel);
    return starts.map((start) => first + start);
  }

  async #readParcel(parcels: Parcels, window: number): Promise<Uint8Array> {
    if (Array.isArray(parcels)) return parcels[window];
    return this.#spool.read(parcels[window], parcels[window + 1] - parcels[window]);
  }

  /** The step takes over the arrays that it is given. */
  async #run<Step extends 'splitBlock' | 'fillWindow'>(
    step: Step,
    argument: Parameters<(typeof steps)[Step]>[0],
  ): Promise<ReturnType<(typeof steps)[Step]>> {
    if (this.rows > lightRows) return callInThread(stepsModule, step, argument);
    await this.#pace();
    return steps[step](argument as never) as never;
  }
}

function windowRowsFor(rows: number): number {
  return Math.min(Math.max(Math.ceil(rows / usualWindowCount), windowRowLimits.least), windowRowLimits.most);
}

/** How many steps of so many rows run side by side. */
function atOnce(rowsEach: number): { concurrency: number } {
  return { concurrency: Math.min(threadCount, Math.ceil(mostRowsInThreads / rowsEach)) };
}

const bytesInMemory = (stowed: Stowed): number => (ArrayBuffer.isView(stowed) ? stowed.byteLength : 0);

async function read(stowed: Stowed): Promise<Numbers> {
  if (ArrayBuffer.isView(stowed)) return stowed;
  const { type, spool, position, length } = stowed;
  return new type((await spool.read(position, length * type.BYTES_PER_ELEMENT)).buffer);
}
