/** The parts of a counting sort of a table's rows. A run is some rows of one curve that follow each other. */
import type { Numbers, NumbersType } from '../scan/table-array.js';

/** Some rows, by the name of each column. */
export type Columns = Record<string, Numbers>;

export const typeOf = (numbers: Numbers): NumbersType => numbers.constructor as NumbersType;

/** Where each starts if they follow each other, and then the end. */
export function startsOf(lengths: ArrayLike<number>): Float64Array {
  const starts = new Float64Array(lengths.length + 1);
  for (let at = 0; at < lengths.length; at++) starts[at + 1] = starts[at] + lengths[at];
  return starts;
}

/** The rows of each key, and each row's place once they are sorted by key. Rows of one key keep their order. */
export function orderByKey(keys: Numbers, keyCount: number): Record<'counts' | 'places', Uint32Array> {
  const [counts, places] = [new Uint32Array(keyCount), new Uint32Array(keys.length)];
  for (let row = 0; row < keys.length; row++) places[row] = counts[keys[row]]++;
  const starts = startsOf(counts);
  for (let row = 0; row < keys.length; row++) places[row] += starts[keys[row]];
  return { counts, places };
}

/** Gives each run the next free place of its curve, and moves that place on. */
export function placeRuns(curves: Uint32Array, lengths: Uint32Array, nextPlaces: Float64Array): Float64Array {
  const places = new Float64Array(curves.length);
  for (let run = 0; run < curves.length; run++) {
    places[run] = nextPlaces[curves[run]];
    nextPlaces[curves[run]] += lengths[run];
  }
  return places;
}

export function scatter(source: Numbers, places: Uint32Array, target: Numbers): Numbers {
  for (let row = 0; row < source.length; row++) target[places[row]] = source[row];
  return target;
}
