/** From a table to the inputs of a periodogram. */

import { pacer } from '../../runtime/pace.js';
import { maxLabels, type Origin } from '../../spec/origin.js';
import { ServiceError } from '../../spec/service-error.js';
import { rowTests } from '../scan/conditions.js';
import { numberColumn } from '../scan/numbers.js';
import type { Table } from '../scan/table.js';
import { type Numbers, npyOf, type TableArray } from '../scan/table-array.js';
import { Labels, newHashWords, type PackedLabels } from '../table/labels.js';
import { type Sentinels, usualSentinels } from '../table/layouts.js';
import { plainName } from '../table/names.js';
import { formatConditions, oneCurve, type Selection } from '../table/selection.js';
import { invalid } from '../table/source.js';
import type { NewSpool } from '../table/spool.js';
import { type Choice, chooseColumns } from './columns.js';
import { HiddenCurves } from './hidden.js';
import { startsOf } from './moves.js';
import { type CurveInput, pickOf } from './reading.js';
import type { CurvePlan, CurveRows } from './scanner.js';
import { CurveSorter } from './sorter.js';

const scanner = new URL('scanner.js', import.meta.url).href;
const hashWords = newHashWords();
/** The ids are all that stays in memory, at about 50 bytes each beyond their text. */
const mostIds = { count: 5_000_000, bytes: 2 ** 28 };
const mostBands = 2 ** 16;
const idsPerStep = 2 ** 14;
/** No curve with fewer points has a periodogram. */
const fewestPoints = 4;

function sentinelsOf(table: Table, { reading, layout }: Choice, missing: number[]): Sentinels {
  const name = plainName(table.labelOf(reading.values[0]));
  const isMagnitude = /^mag|mag$/.test(name);
  const usual = usualSentinels[isMagnitude ? 'magnitudes' : name === '' ? 'unnamed' : 'others'];
  const { values, errors } = layout?.sentinels ?? usual;
  const withRounded = (numbers: number[]): number[] =>
    [...numbers, ...missing].flatMap((each) => [each, Math.fround(each)]);
  return { values: withRounded(values), errors: withRounded(errors) };
}

/** The unit of the times, where the table or its layout tells. */
export function timeUnitOf(table: Table, { reading: { times }, layout }: Choice): string | undefined {
  const name = plainName(table.labelOf(times[0]));
  const isDays = name === layout?.times || /^[bhmr]{0,2}jd/.test(name) || numberColumn(table, times[0]).isDate;
  return isDays ? 'd' : table.source.columns[times[0]].unit?.slice(0, 60);
}

function planOf(table: Table, choice: Choice, selection: Selection, watched: number[]): CurvePlan {
  const { times, values, errors, ids, bands } = choice.reading;
  return {
    times: numberColumn(table, times[0], times[1]),
    hasSingleTimes: table.source.columns[times[0]].single === true,
    values: numberColumn(table, values[0]),
    errors: errors.length > 0 ? numberColumn(table, errors[0]) : undefined,
    ids,
    bands,
    idsName: ids.map((column) => table.quoted(column)).join(' and '),
    hashWords,
    tests: rowTests(table, selection),
    sentinels: sentinelsOf(table, choice, selection.missing),
    watched,
  };
}

/** Turns a piece's own numbers for its labels into the table's, in place. */
function renumber(codes: Numbers, own: PackedLabels, labels: Labels): void {
  const renumbered = labels.codesOf(own);
  if (renumbered.every((code, at) => code === at)) return;
  for (let at = 0; at < codes.length; at++) codes[at] = renumbered[codes[at]];
}

/** UTF-8, padded with zeros to one width. */
function npyOfIds(ids: Labels): TableArray['npy'] {
  const width = Math.max(ids.width, 1);
  function* blocks(): Iterable<Buffer> {
    for (let first = 0; first < ids.count; first += idsPerStep) {
      const count = Math.min(idsPerStep, ids.count - first);
      const block = Buffer.alloc(count * width);
      for (let at = 0; at < count; at++) block.set(ids.bytesOf(first + at), at * width);
      yield block;
    }
  }
  return npyOf('|u1', [ids.count, width], blocks());
}

/** The rows of all pieces, and what is known of them. */
class Survey {
  readonly ids = new Labels(hashWords);
  readonly bands = new Labels(hashWords);
  readonly leftOut = { unmeasured: 0, withoutError: 0, unchosen: 0 };
  readonly sorter: CurveSorter;
  readonly #pace = pacer();

  constructor(newSpool: NewSpool) {
    this.sorter = new CurveSorter(newSpool);
  }

  async add(rows: CurveRows): Promise<void> {
    const curves = await this.#curvesOf(rows.idLabels);
    if (rows.columns.bands) renumber(rows.columns.bands, rows.bandLabels, this.bands);
    this.#checkLabels();
    for (const name of ['unmeasured', 'withoutError', 'unchosen'] as const) this.leftOut[name] += rows[name];
    await this.sorter.add({ ...rows, curves }, this.ids.count);
  }

  /** The table's number for each of a piece's ids. */
  async #curvesOf(ids: PackedLabels): Promise<Uint32Array> {
    const curves = new Uint32Array(ids.hashes.length);
    for (let first = 0; first < curves.length; first += idsPerStep) {
      await this.#pace();
      curves.set(this.ids.codesOf(ids, first, idsPerStep), first);
    }
    return curves;
  }

  #checkLabels(): void {
    const { count, width } = this.ids;
    if (count > mostIds.count || count * width > mostIds.bytes) {
      const fix = `split the table, or pick ${oneCurve} if they only count its rows`;
      throw new ServiceError('too_large', `expected at most ${mostIds.count} ids, in ${mostIds.bytes} bytes; ${fix}`);
    }
    if (this.bands.count > mostBands) {
      throw invalid(`expected at most ${mostBands} bands; pick another column, or bands= to do without`);
    }
  }
}

function checkSomeAreUsed(table: Table, { reading }: Choice, { sorter, leftOut }: Survey): void {
  if (sorter.rows > 0) return;
  const { unmeasured, withoutError, unchosen } = leftOut;
  if (withoutError > 0) {
    throw invalid(
      `column ${table.quoted(reading.errors[0])} has no error for any value; do without, by the pick errors=`,
    );
  }
  const got = `${unmeasured} rows without one in ${pickOf(table, { ...reading, ids: [], bands: [] })}`;
  throw invalid(
    `expected measurements, got ${got}${unchosen > 0 ? `, and ${unchosen} that \`where\` does not choose` : ''}`,
  );
}

/** Whether the column of ids splits the table. One that was not picked may instead give each row a number of its own. */
function areObjects(table: Table, { reading }: Choice, { picks }: Selection, { sorter }: Survey): boolean {
  if (reading.ids.length === 0) return false;
  const most = sorter.counts.reduce((a, b) => Math.max(a, b), 0);
  if (picks.ids || most >= fewestPoints || sorter.counts.length === 1) return true;
  if (most === 1) return false;
  const fix = `pick ${oneCurve} if it labels the measurements, or ids=COLUMN`;
  throw invalid(
    `no id in column ${table.quoted(reading.ids[0])} has the ${fewestPoints} rows that a curve needs; ${fix}`,
  );
}

export async function readCurves(
  table: Table,
  selection: Selection,
  newSpool: NewSpool,
): Promise<Record<string, TableArray>> {
  const choice = chooseColumns(table, selection);
  const { reading, layout } = choice;
  const hidden = new HiddenCurves(table, choice, selection);
  const plan = planOf(table, choice, selection, hidden.watched);
  const survey = new Survey(newSpool);
  const used = [...Object.values(reading).flat(), ...plan.tests.map(({ source }) => source.column), ...plan.watched];
  for await (const { result, start } of table.scan<CurveRows>(used, scanner, plan, { ids: reading.ids })) {
    hidden.add(result, start);
    await survey.add(result);
  }
  checkSomeAreUsed(table, choice, survey);
  hidden.check();
  const hasIds = areObjects(table, choice, selection, survey);
  const {
    sorter,
    ids,
    bands,
    leftOut: { unmeasured, unchosen },
  } = survey;
  await sorter.sort();

  const originOf = (input: CurveInput): Origin => ({ columns: reading[input].map((column) => table.nameOf(column)) });
  const columnOf = (input: CurveInput, more?: Origin): TableArray => ({
    npy: sorter.files[input].pieces(),
    origin: { ...originOf(input), ...more },
    spooled: sorter.files[input],
  });
  const rows = { read: sorter.rows + unmeasured + unchosen, used: sorter.rows, unmeasured, unchosen };
  const where = formatConditions(selection.conditions) || undefined;
  const labels = Array.from({ length: Math.min(bands.count, maxLabels) }, (_, code) =>
    bands.bytesOf(code).toString().slice(0, 60),
  );
  return {
    times: columnOf('times', {
      unit: timeUnitOf(table, choice),
      table: { layout: layout?.name, where, rows },
    }),
    values: columnOf('values'),
    ...(plan.errors && { errors: columnOf('errors') }),
    ...(labels.length > 0 && { bands: columnOf('bands', { labels }) }),
    ...(hasIds && {
      offsets: { npy: npyOf('<f8', [ids.count + 1], [startsOf(sorter.counts)]), origin: {} },
      ids: { npy: npyOfIds(ids), origin: originOf('ids') },
    }),
  };
}
