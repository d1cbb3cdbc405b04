/** Cuts a Parquet file into pieces: a large row group into several, and small ones into one. Threads decode them. */
import pMap, { pMapIterable } from 'p-map';
import { messageOf, ServiceError } from '../../spec/service-error.js';
import { callInThread, threadCount } from '../scan/threads.js';
import { invalid, type Piece, readsAhead, type TableSource, type Wanted } from '../table/source.js';
import type { Spool } from '../table/spool.js';
import type { Footer, StoredColumn } from './parquet-footer.js';
import type { ParquetPiece } from './parquet-rows.js';

const footerDecoder = new URL('parquet-footer.js', import.meta.url).href;
const reader = new URL('parquet-rows.js', import.meta.url).href;
const longestFooter = 16 * 2 ** 20;
/** A thread holds all of a row group's columns that are in use, and decodes this many rows of them at a time. */
const rowsPerPiece = 2 ** 21;
/** Each piece of a group reads all its bytes and dictionaries again, which fewer rows would not repay. */
const fewestRowsPerPiece = 2 ** 18;
const sampleRows = 1000;
const mostGroupBytes = 2 ** 30;
/** Larger groups are read one at a time. */
const usualGroupBytes = 2 ** 27;
const mostGroupValues = 2 ** 26;
/** Chunks within so many bytes of the file are read at once, with whatever lies between them. */
const longestSpan = 4 * 2 ** 20;

function damaged(cause: unknown): Error {
  return invalid(`the Parquet file is damaged or cut short: ${messageOf(cause)}`);
}

async function readFooter(file: Spool): Promise<Footer> {
  const end = await file.read(Math.max(file.size - 8, 0), 8);
  if (end.toString('latin1', 4) !== 'PAR1') throw damaged('it does not end as it starts, with PAR1');
  const length = end.readUInt32LE() + 8;
  if (length > file.size) throw damaged('its footer is longer than the file');
  if (length > longestFooter) {
    throw invalid(
      `expected a Parquet footer of at most ${longestFooter} bytes, got ${length}; write larger row groups`,
    );
  }
  const { buffer } = await file.read(file.size - length, length);
  return callInThread<Footer>(footerDecoder, 'decodeFooter', buffer).catch((error) => {
    throw error instanceof ServiceError ? error : damaged(error);
  });
}

/** The wanted chunks of some row groups that follow each other. */
interface Groups {
  first: number;
  count: number;
  rows: number;
  /** Of the longest column. */
  values: number;
  unpackedBytes: number;
  /** Where they lie in the file. */
  start: number;
  end: number;
}

function measureGroup(group: number, rows: number, columns: StoredColumn[], fileBytes: number): Groups {
  const measured = { first: group, count: 1, rows, values: 0, unpackedBytes: 0, start: fileBytes, end: 0 };
  for (const { positions, bytes, unpackedBytes, values } of columns) {
    const [start, end] = [positions[group], positions[group] + bytes[group]];
    if (!(start >= 0 && start <= end && end <= fileBytes)) throw damaged('a column lies outside the file');
    if (!(values[group] >= rows)) throw damaged('a column is shorter than its row group');
    measured.values = Math.max(measured.values, values[group]);
    measured.unpackedBytes += Math.max(unpackedBytes[group], bytes[group]);
    [measured.start, measured.end] = [Math.min(measured.start, start), Math.max(measured.end, end)];
  }
  if (measured.unpackedBytes <= mostGroupBytes && measured.values <= mostGroupValues) return measured;
  const expected = `Parquet row groups of at most ${mostGroupBytes} bytes, and ${mostGroupValues} values in a column`;
  throw invalid(`expected ${expected}; write the file with row_group_size=1000000`);
}

/** Nothing if they are too large for one piece. */
function joined(before: Groups, after: Groups): Groups | undefined {
  const both = {
    first: before.first,
    count: before.count + after.count,
    rows: before.rows + after.rows,
    values: before.values + after.values,
    unpackedBytes: before.unpackedBytes + after.unpackedBytes,
    start: Math.min(before.start, after.start),
    end: Math.max(before.end, after.end),
  };
  const fits = both.values <= fewestRowsPerPiece && both.unpackedBytes <= usualGroupBytes;
  return fits && both.end - both.start <= longestSpan ? both : undefined;
}

/** A file that was written object by object has a row group for each. */
function joinSmallGroups(rows: Float64Array, columns: StoredColumn[], fileBytes: number): Groups[] {
  const all: Groups[] = [];
  for (let group = 0; group < rows.length; group++) {
    const next = measureGroup(group, rows[group], columns, fileBytes);
    const both = group > 0 ? joined(all[all.length - 1], next) : undefined;
    if (both) all[all.length - 1] = both;
    else all.push(next);
  }
  return all;
}

function groupsOfSample(rows: Float64Array): Float64Array {
  let count = 0;
  for (let sum = 0; count < rows.length && sum < sampleRows; count++) sum += rows[count];
  return rows.subarray(0, count);
}

interface GroupRows {
  groups: Groups;
  rowStart: number;
  rowEnd: number;
}

function rowsOfSample(groups: Groups): GroupRows {
  return { groups, rowStart: 0, rowEnd: Math.min(groups.rows, sampleRows) };
}

/** The last groups would leave threads idle, so they are cut finer if they `maySplit`. */
function* rowsOfPieces(all: Groups[], maySplit: boolean): Iterable<GroupRows> {
  const lastCount = all.length % threadCount;
  for (const [at, groups] of all.entries()) {
    const parts = maySplit && at >= all.length - lastCount ? Math.floor(threadCount / lastCount) : 1;
    const step = Math.min(rowsPerPiece, Math.max(fewestRowsPerPiece, Math.ceil(groups.rows / parts)));
    for (let rowStart = 0; rowStart < groups.rows; rowStart += step)
      yield { groups, rowStart, rowEnd: Math.min(groups.rows, rowStart + step) };
  }
}

/** The parts of the file that hold the chunks: one for all columns, or else one for each, of a single group. */
function spansOf({ first, start, end }: Groups, columns: StoredColumn[]): { start: number; length: number }[] {
  if (end - start <= longestSpan) return [{ start, length: end - start }];
  return columns.map(({ positions, bytes }) => ({ start: positions[first], length: bytes[first] }));
}

export async function openParquet(file: Spool): Promise<TableSource> {
  const footer = await readFooter(file);

  async function readPiece({ groups, rowStart, rowEnd }: GroupRows, wanted: Wanted): Promise<Piece<ParquetPiece>> {
    const columns = wanted.columns.map((column) => footer.columns[column]);
    const spans = spansOf(groups, columns);
    const buffers = await pMap(spans, ({ start, length }) => file.read(start, length), { concurrency: readsAhead });
    const own = [groups.first, groups.first + groups.count];
    const chunks = columns.map(({ path, positions, bytes, codecs }, at) => {
      const span = Math.min(at, spans.length - 1);
      return {
        column: wanted.columns[at],
        path,
        buffer: buffers[span].buffer,
        starts: positions.slice(...own).map((position) => position - spans[span].start),
        lengths: bytes.slice(...own),
        codecs: codecs.slice(...own),
      };
    });
    const spreadsLists = !wanted.isSample && columns[0]?.column.list;
    const content = {
      schema: footer.schema,
      groupRows: footer.rows.slice(...own),
      chunks,
      rowStart,
      rowEnd,
      listItems: spreadsLists ? Math.ceil((groups.values * (rowEnd - rowStart)) / groups.rows) : undefined,
    };
    // However small, it may unpack to any size.
    return { reader, content, buffers, heavy: true };
  }

  function pieces(wanted: Wanted): AsyncIterable<Piece<ParquetPiece>> {
    const columns = wanted.columns.map((column) => footer.columns[column]);
    const all = joinSmallGroups(wanted.isSample ? groupsOfSample(footer.rows) : footer.rows, columns, file.size);
    const areUsual = all.every(({ unpackedBytes }) => unpackedBytes <= usualGroupBytes);
    // Only flat columns can skip the pages before a piece.
    const maySplit = areUsual && !columns.some(({ column }) => column.list);
    const ranges = wanted.isSample ? all.slice(0, 1).map(rowsOfSample) : rowsOfPieces(all, maySplit);
    return pMapIterable(ranges, (range) => readPiece(range, wanted), { concurrency: areUsual ? readsAhead : 1 });
  }
  return { format: 'parquet', columns: footer.columns.map(({ column }) => column), pieces };
}
