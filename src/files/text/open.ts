/** Text tables: CSV, TSV, IPAC, ECSV, RDB, and columns between spaces. */
import { pMapIterable } from 'p-map';
import { roleOf } from '../table/names.js';
import { type Piece, type PieceSize, pieceSize, readsAhead, type TableSource, type Wanted } from '../table/source.js';
import type { Spool } from '../table/spool.js';
import { type Head, readHead } from './head.js';
import { type Dialect, longestQuotedCell, longestRow, type TextPiece, TextRows } from './rows.js';
import { findStructure, type Structure } from './structure.js';

const reader = new URL('rows.js', import.meta.url).href;

/** Where the last whole line ends. A CR at the very end may be half of a CRLF. */
function endOfLines(bytes: Buffer): number {
  const afterFeed = bytes.lastIndexOf('\n') + 1;
  return afterFeed + bytes.subarray(afterFeed, -1).lastIndexOf('\r') + 1;
}

function hasOpenQuote(lines: Buffer): boolean {
  if (!lines.includes('"')) return false;
  return lines
    .toString('latin1')
    .replace(/"[^"\r\n]*"/g, '')
    .includes('"');
}

/** Where a piece may end, or 0 if nowhere. After an open quotation mark, a line may end within a cell. */
function endOfRows(bytes: Buffer, dialect: Dialect): number {
  const end = endOfLines(bytes);
  const surelySeen = end - longestQuotedCell;
  if (!hasOpenQuote(bytes.subarray(endOfLines(bytes.subarray(0, Math.max(surelySeen, 0))), end))) return end;
  const rows = new TextRows({ bytes: bytes.subarray(0, end), dialect });
  let lastEnd = 0;
  try {
    while (rows.next() && rows.position <= surelySeen) lastEnd = rows.position;
  } catch {
    // Whoever reads the piece meets the same fault, and knows its line.
    return end;
  }
  return lastEnd;
}

/** The file may still be arriving. Afterwards its size tells whether these are its last bytes. */
async function readArrived(file: Spool, start: number, length: number): Promise<Buffer> {
  await file.exceed(start + length);
  return file.read(start, length);
}

/** The whole rows among `bytes`, which the file has at `start`, or as many more as the first row needs. */
async function rowsIn(bytes: Buffer, file: Spool, start: number, dialect: Dialect): Promise<Buffer> {
  const { length } = bytes;
  if (start + length < file.size) {
    const mayGrow = length < 2 * longestRow;
    const end = endOfRows(bytes, dialect) || (mayGrow ? 0 : endOfLines(bytes));
    if (end > 0) return bytes.subarray(0, end);
    if (mayGrow) return rowsIn(await readArrived(file, start, 2 * length), file, start, dialect);
  }
  // The file's last line, or one that will be refused as too long.
  const ended = Buffer.allocUnsafeSlow(bytes.length + 1);
  ended.set(bytes);
  ended.write('\n', bytes.length);
  return ended;
}

/**
 * The file from `first` on, in pieces of whole rows. Where one starts shows only at the end of the one before it, so
 * they are read ahead with an overlap that mostly holds that place.
 */
async function* rowsFrom(file: Spool, first: number, { bytesAt }: PieceSize, dialect: Dialect): AsyncIterable<Buffer> {
  const overlap = bytesAt(0) / 32;
  async function* spans(): AsyncIterable<{ place: number; length: number }> {
    for (let place = first; place < file.size; place += bytesAt(place)) {
      yield { place: Math.max(first, place - overlap), length: bytesAt(place) + overlap };
      await file.exceed(place + bytesAt(place));
    }
  }
  const read = async ({ place, length }: { place: number; length: number }) => ({
    place,
    ahead: await readArrived(file, place, length),
  });
  let start = first;
  for await (const { place, ahead } of pMapIterable(spans(), read, { concurrency: readsAhead })) {
    const end = place + ahead.length;
    if (start >= end) continue;
    const bytes = start >= place ? ahead.subarray(start - place) : await file.read(start, end - start);
    const rows = await rowsIn(bytes, file, start, dialect);
    start += rows.length;
    yield rows;
  }
}

/** Where every row starts with a comment's mark, that is a part of its label. */
async function readStructure(file: Spool): Promise<Structure & { head: Head; isAllMarked: boolean }> {
  const head = await readHead(file);
  try {
    return { ...findStructure(head), head, isAllMarked: false };
  } catch (error) {
    if (!head.hasMarkedRows) throw error;
    const unmarked = await readHead(file, { unmarks: true });
    const structure = findStructure(unmarked);
    if (['times', 'values'].includes(roleOf(structure.header[0]?.[0]) ?? '')) throw error;
    return { ...structure, head: unmarked, isAllMarked: true };
  }
}

export async function openText(file: Spool): Promise<TableSource> {
  const {
    head,
    dialect: plain,
    header,
    firstLine,
    startsWithText,
    isAllMarked,
    lists = [],
    ...traits
  } = await readStructure(file);
  const firstRow = head.lines.find(({ line }) => line === firstLine);
  const startsWithIds = roleOf(header[0]?.[0]) === 'ids';

  /**
   * A row that was made a comment does no harm if it is read as an object of its own. Under another label it would
   * change a result, and so would a row that is taken for a comment.
   */
  function markedLinesFor({ ids = [], isSample, isLenient }: Wanted): Dialect['markedLines'] {
    if (isAllMarked || ids.includes(0) || (isLenient && startsWithIds && !isSample)) return 'rows';
    return (startsWithText || startsWithIds) && !isLenient ? 'either' : undefined;
  }

  async function* pieces(wanted: Wanted): AsyncIterable<Piece<TextPiece>> {
    const size = pieceSize(file.size, wanted);
    const lastUsedColumn = wanted.isLenient ? undefined : wanted.columns.reduce((a, b) => Math.max(a, b), 0);
    const dialect = { ...plain, markedLines: markedLinesFor(wanted) };
    const first = (dialect.markedLines && firstRow?.lead) || firstRow;
    const spreads = !wanted.isSample && lists.includes(wanted.columns[0]);
    const piece = {
      dialect,
      lastUsedColumn,
      lists: spreads ? wanted.columns.filter((column) => lists.includes(column)) : [],
    };
    let place = first?.line;
    for await (const bytes of rowsFrom(file, first?.position ?? file.size, size, dialect)) {
      yield { reader, content: { bytes, ...piece }, buffers: [bytes], heavy: size.heavy, place };
      place = undefined;
    }
  }
  const columns = Array.from({ length: plain.width }, (_, column) => ({
    labels: header.map((cells) => cells[column]).filter(Boolean),
    list: lists.includes(column),
  }));
  const semicolons = plain.separator === ';' && plain.width > 1;
  return { format: 'text', columns, pieces, semicolons, ...traits };
}
