/** Two stars or bands that are read as one give a wrong period. So a table is refused where it may hide several curves. */
import { quote } from '../../spec/service-error.js';
import { pickFor } from '../scan/columns.js';
import { fewestRows, orderedShare, profileOf } from '../scan/profile.js';
import type { Table } from '../scan/table.js';
import { isMissing, isNumber } from '../table/cells.js';
import { oneCurve, type Selection } from '../table/selection.js';
import type { Choice } from './columns.js';
import { AmbiguousTable } from './reading.js';
import { type CurveRows, mostTalliedLabels } from './scanner.js';

/** A number that has no more values than this is more likely a code than a measurement. */
const fewValues = 12;
const mostWatched = 32;

export class HiddenCurves {
  /** The unknown columns that may hold labels: text, whole numbers, or few numbers. */
  readonly watched: number[];
  readonly #table: Table;
  readonly #hasIds: boolean;
  readonly #tallies: Map<string, number>[];
  #steps = 0;
  #rises = 0;
  #falls = 0;
  #restart: number | undefined;

  constructor(table: Table, { reading, layout, unknown }: Choice, { picks, isOneCurve = false }: Selection) {
    const mayHoldLabels = (column: number): boolean => {
      const { isText, isWhole, numbers } = profileOf(table, column);
      return !table.source.columns[column].list && (isText || isWhole || new Set(numbers).size <= fewValues);
    };
    const isSettled = layout !== undefined || isOneCurve || 'ids' in picks || 'bands' in picks;
    this.watched = isSettled ? [] : unknown.filter(mayHoldLabels).slice(0, mostWatched);
    this.#table = table;
    this.#hasIds = reading.ids.length > 0 || isOneCurve;
    this.#tallies = this.watched.map(() => new Map());
  }

  /** Takes in a piece that starts at this line. */
  add({ columns, trend, tallies }: CurveRows, start: number): void {
    this.#steps += Math.max(columns.times.length - 1, 0);
    this.#rises += trend.rises;
    this.#falls += trend.falls;
    if (trend.restart !== undefined) this.#restart ??= start + trend.restart;
    for (const [at, counts] of this.#tallies.entries()) {
      for (const [label, count] of tallies[at]) {
        if (counts.has(label) || counts.size < mostTalliedLabels) counts.set(label, (counts.get(label) ?? 0) + count);
      }
    }
  }

  /** Whether a column's labels each have enough rows for a curve. A column that is mostly empty holds remarks. */
  #splits(tally: Map<string, number>): boolean {
    const [[commonest, most] = ['', 0], ...others] = [...tally].sort((a, b) => b[1] - a[1]);
    const otherRows = others.reduce((sum, [, count]) => sum + count, 0);
    if (otherRows < fewestRows || most + otherRows < fewestRows * tally.size) return false;
    if (commonest === '' && most > otherRows) return false;
    const labels = [...tally.keys()].filter((label) => label !== '' && !isMissing(label));
    if (tally.size <= fewValues || !labels.every(isNumber)) return true;
    // Many whole numbers beside times that never repeat or go back are a logger's other readings.
    return this.#rises < this.#steps && labels.every((label) => /^[-+]?\d+([.,]0*)?$/.test(label));
  }

  check(): void {
    const table = this.#table;
    const at = this.#tallies.findIndex((tally) => this.#splits(tally));
    if (at >= 0) {
      const [labels, name] = [[...this.#tallies[at].keys()], pickFor(table, this.watched[at])];
      const examples = labels.slice(0, 3).map(quote).join(', ') + (labels.length > 3 ? ' and more' : '');
      const asBands = `bands=${name} if they are bands or instruments`;
      const fix = this.#hasIds
        ? `add the pick ${asBands}, or bands= if not`
        : `add the pick ids=${name} if they are objects, ${asBands}, or ${oneCurve} if neither`;
      const doubt = `the rows may be several curves, since column ${table.quoted(this.watched[at])} has ${examples}`;
      throw new AmbiguousTable(`${doubt}; ${fix}`);
    }
    if (this.#restart === undefined || this.#hasIds || this.#falls > (1 - orderedShare) * this.#steps) return;
    const fix = `give each its id in a column, or, if all rows are one curve, add the pick ${oneCurve}`;
    throw table.errorAt(
      this.#restart,
      `the rows may be several curves, since the times start again after a gap; ${fix}`,
    );
  }
}
