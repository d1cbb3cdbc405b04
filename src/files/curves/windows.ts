/**
 * The two steps of sorting a table that threads take. The sorted table is cut into windows of equal length.
 * Each block of rows is first split into a parcel for each window, and each window is then filled from its parcels.
 */
import { type Checksum, checksumOf } from '../scan/checksum.js';
import { type Descr, type Numbers, numbersTypes } from '../scan/table-array.js';
import { type Columns, orderByKey, scatter, startsOf, typeOf } from './moves.js';

export type Descrs = Record<string, Descr>;

/** Some rows. Its arrays lie in one buffer, after the number of rows, so that it is moved, written and read whole. */
interface Parcel {
  bytes: Uint8Array;
  /** Of each row in its window. */
  places: Uint32Array;
  columns: Columns;
}

/** Each array starts at a multiple of 8 bytes. */
const aligned = (bytes: number): number => 8 * Math.ceil(bytes / 8);
const placesEnd = (rows: number): number => aligned((1 + rows) * Uint32Array.BYTES_PER_ELEMENT);
const columnBytes = (descr: Descr, rows: number): number => aligned(rows * numbersTypes[descr].BYTES_PER_ELEMENT);

function openParcel(bytes: Uint8Array, descrs: Descrs): Parcel {
  const words = new Uint32Array(bytes.buffer);
  const [rows] = words;
  const columns: Columns = {};
  let offset = placesEnd(rows);
  for (const [name, descr] of Object.entries(descrs)) {
    columns[name] = new numbersTypes[descr](bytes.buffer as ArrayBuffer, offset, rows);
    offset += columnBytes(descr, rows);
  }
  return { bytes, places: words.subarray(1, 1 + rows), columns };
}

function newParcel(rows: number, descrs: Descrs): Parcel {
  const bytes = new Uint8Array(
    Object.values(descrs).reduce((sum, descr) => sum + columnBytes(descr, rows), placesEnd(rows)),
  );
  new Uint32Array(bytes.buffer)[0] = rows;
  return openParcel(bytes, descrs);
}

export interface PlacedBlock {
  descrs: Descrs;
  columns: Columns;
  rows: number;
  /** The rows of each run, and the place of its first one in the sorted table. */
  lengths: Uint32Array;
  places: Float64Array;
  windowRows: number;
  windowCount: number;
}

/** Each row's window, and its place there. */
function placeRows({ rows, lengths, places, windowRows }: PlacedBlock): Record<'windows' | 'places', Uint32Array> {
  const placed = { windows: new Uint32Array(rows), places: new Uint32Array(rows) };
  for (let run = 0, row = 0; run < lengths.length; run++) {
    for (let place = places[run], end = row + lengths[run]; row < end; row++, place++) {
      placed.windows[row] = place / windowRows;
      placed.places[row] = place - placed.windows[row] * windowRows;
    }
  }
  return placed;
}

/** The bytes of a parcel for each window. They are empty where the block has no rows for it. */
export function splitBlock(block: PlacedBlock): Uint8Array[] {
  const { windows, places } = placeRows(block);
  const { counts, places: order } = orderByKey(windows, block.windowCount);
  const starts = startsOf(counts);

  const parcels = Array.from(counts, (rows) => newParcel(rows, block.descrs));
  const scratch = new Float64Array(block.rows).buffer;
  const deal = (source: Numbers, targets: Numbers[]): void => {
    const sorted = scatter(source, order, new (typeOf(source))(scratch, 0, block.rows));
    for (const [window, target] of targets.entries()) target.set(sorted.subarray(starts[window], starts[window + 1]));
  };
  deal(
    places,
    parcels.map((parcel) => parcel.places),
  );
  for (const [name, source] of Object.entries(block.columns))
    deal(
      source,
      parcels.map(({ columns }) => columns[name]),
    );
  return parcels.map(({ bytes }, window) => (counts[window] > 0 ? bytes : new Uint8Array(0)));
}

export interface FilledWindow {
  columns: Columns;
  checksums: Record<string, Checksum>;
}

export function fillWindow(window: { descrs: Descrs; rows: number; parcels: Uint8Array[] }): FilledWindow {
  const parcels = window.parcels.map((bytes) => openParcel(bytes, window.descrs));
  const filled: FilledWindow = { columns: {}, checksums: {} };
  for (const [name, descr] of Object.entries(window.descrs)) {
    const target = new numbersTypes[descr](window.rows);
    for (const { columns, places } of parcels) scatter(columns[name], places, target);
    filled.columns[name] = target;
    filled.checksums[name] = checksumOf(target);
  }
  return filled;
}
