/** The scanner of a table of curves. */
import { quote } from '../../spec/service-error.js';
import { type Checksum, checksumOf } from '../scan/checksum.js';
import { isChosen, type RowTest } from '../scan/conditions.js';
import { Growing } from '../scan/growing.js';
import { type NumberColumn, readMeasurements } from '../scan/numbers.js';
import { Labels, longestLabel, noLabel, type PackedLabels } from '../table/labels.js';
import type { Sentinels } from '../table/layouts.js';
import { RowError, type Rows } from '../table/source.js';
import { PieceGrouper } from './grouper.js';
import type { Columns } from './moves.js';

export interface CurvePlan {
  times: NumberColumn;
  /** They stay float32, since the engine judges their rounding by their type. */
  hasSingleTimes: boolean;
  values: NumberColumn;
  errors?: NumberColumn | undefined;
  ids: number[];
  bands: number[];
  /** The column of ids, as a message has it. */
  idsName: string;
  /** For the labels of ids and bands. */
  hashWords: Int32Array;
  tests: RowTest[];
  sentinels: Sentinels;
  /** Unused columns that may tell curves apart. */
  watched: number[];
}

/** How the times run from one row to the next. */
export interface Trend {
  rises: number;
  falls: number;
  /** The first place at which they fall, just after a line that is no row. */
  restart?: number;
}

/** The rows of one piece that are used, curve after curve. Curves and bands are numbered within the piece. */
export interface CurveRows {
  /** The times and the values, and the errors and the bands if the plan has them. */
  columns: Columns;
  /** Of those that will be stored as they are. */
  checksums: Record<string, Checksum>;
  /** The rows of each curve. */
  counts: Uint32Array;
  idLabels: PackedLabels;
  bandLabels: PackedLabels;
  unmeasured: number;
  /** Those of the unmeasured that lack only their error. */
  withoutError: number;
  unchosen: number;
  trend: Trend;
  /** For each watched column, the rows that have each of its first labels. */
  tallies: Map<string, number>[];
}

export const mostTalliedLabels = 1024;

const shortened = (label: string): string => (label.length > longestLabel ? label.slice(0, longestLabel) : label);

/** An empty id is left out. */
function acceptId(id: string, columnName: string): string | undefined {
  // Bytes that are not UTF-8 all become the same character, which could make two ids one.
  if (/[\uFFFD\p{Surrogate}]/u.test(id))
    throw new RowError(`the id ${quote(id)} is not UTF-8; save the table in that encoding`);
  if (id.length <= longestLabel) return id || undefined;
  throw new RowError(`expected an id of at most ${longestLabel} characters in column ${columnName}, got ${quote(id)}`);
}

function codeOf(rows: Rows, columns: number[], labels: Labels): number {
  if (columns.length === 1 && rows.code) return rows.code(columns[0], labels);
  let name = rows.text(columns[0]);
  for (let at = 1; at < columns.length; at++) name += `:${rows.text(columns[at])}`;
  return labels.codeOf(name);
}

/** NaN and the sentinels. */
class NoMeasurement {
  readonly #sentinels: Float64Array;
  readonly #smallest: number;

  constructor(sentinels: number[]) {
    this.#sentinels = new Float64Array(sentinels);
    this.#smallest = Math.min(...sentinels.map(Math.abs));
  }

  has(value: number): boolean {
    if (Math.abs(value) < this.#smallest) return false;
    for (let at = 0; at < this.#sentinels.length; at++) if (this.#sentinels[at] === value) return true;
    return Number.isNaN(value);
  }
}

function tally(counts: Map<string, number>, label: string): void {
  const count = counts.get(label);
  if (count !== undefined || counts.size < mostTalliedLabels) counts.set(label, (count ?? 0) + 1);
}

export function scan(rows: Rows, plan: CurvePlan): CurveRows {
  const [times, values, errors, bands] = [true, true, plan.errors, plan.bands.length > 0].map(
    (isUsed) => new Growing(isUsed ? rows.expected : 0),
  );
  const grouper = new PieceGrouper(rows.expected);
  const ids = new Labels(plan.hashWords, (id) => acceptId(id, plan.idsName));
  const bandLabels = new Labels(plan.hashWords, (name) => shortened(shortened(name).normalize()));
  const sources = [plan.times, plan.values, plan.errors].filter((source) => source !== undefined);
  const measured = new Float64Array(3);
  const [noValue, noError] = [new NoMeasurement(plan.sentinels.values), new NoMeasurement(plan.sentinels.errors)];
  const leftOut = { unmeasured: 0, withoutError: 0, unchosen: 0 };
  const trend: Trend = { rises: 0, falls: 0 };
  const tallies = plan.watched.map(() => new Map<string, number>());
  let lastTime = Number.NaN;
  let followsGap = false;
  for (let expected = 0; rows.next(); expected = rows.place + 1) {
    followsGap ||= rows.place > expected;
    if (!isChosen(rows, plan.tests)) {
      leftOut.unchosen++;
      continue;
    }
    readMeasurements(rows, sources, measured);
    const time = measured[0];
    const value = measured[1];
    const error = measured[2];
    // An object has its row among the results even if it was never seen. A footer has no time, and is no object.
    const curve = plan.ids.length > 0 && !Number.isNaN(time) ? codeOf(rows, plan.ids, ids) : 0;
    const lacksValue = Number.isNaN(time) || noValue.has(value);
    if (lacksValue || (plan.errors && noError.has(error))) {
      leftOut.unmeasured++;
      if (!lacksValue) leftOut.withoutError++;
      continue;
    }
    if (curve === noLabel)
      throw new RowError(`expected an id in column ${plan.idsName}, got nothing; write one, or pick curves=1`);
    if (plan.ids.length > 0) grouper.set(times.length, curve);
    times.push(time);
    values.push(value);
    if (plan.errors) errors.push(error);
    if (plan.bands.length > 0) bands.push(codeOf(rows, plan.bands, bandLabels));
    for (let at = 0; at < tallies.length; at++) tally(tallies[at], shortened(rows.text(plan.watched[at])));

    // Without branches, which times in no order would make costly.
    trend.rises += +(time > lastTime);
    trend.falls += +(time < lastTime);
    if (followsGap && time < lastTime) trend.restart ??= rows.place;
    lastTime = time;
    followsGap = false;
  }
  const read: Columns = {
    times: plan.hasSingleTimes ? new Float32Array(times.items) : times.items,
    values: values.items,
  };
  if (plan.errors) read.errors = errors.items;
  if (plan.bands.length > 0) read.bands = new Uint16Array(bands.items);
  const { columns, counts, wereGrouped } = grouper.group(read, times.length, ids.count);
  // The bands get the table's numbers, and rows that were not grouped will most likely be sorted again.
  const unchanged = Object.keys(columns).filter((name) => wereGrouped && name !== 'bands');
  return {
    columns,
    checksums: Object.fromEntries(unchanged.map((name) => [name, checksumOf(columns[name])])),
    counts,
    idLabels: ids.packed,
    bandLabels: bandLabels.packed,
    ...leftOut,
    trend,
    tallies,
  };
}
