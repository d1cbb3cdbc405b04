/** A table's text as rows of cells, each with its line's number. */
import Papa from 'papaparse';
import { countLineEnds, lineError, longestRow, type Slice, type TextFile } from './text.js';

export interface Row {
  line: number;
  cells: string[];
}

/** How lines are cut into cells. */
export interface Dialect {
  /** A space stands for any run of spaces and tabs. */
  separator: string;
  /** Where an IPAC header has its bars. Each cell stands between two of them, and may be blank or hold spaces. */
  bars?: number[];
}

interface Parsed {
  /** Without the blank ones. */
  rows: Row[];
  badQuote?: { line: number; unclosed: boolean };
}

/** A spreadsheet's #N/A is a missing value, and must not drop its row in silence. */
export const commentPattern = /^[ \t]*"?(?:#(?!N\/A|NUM!|REF!|NAME\?|NULL!|VALUE!|DIV\/0!)|%|\/\/)(.*)$/gm;

/** Keeps every line's number. */
export function withoutComments(text: string): string {
  return text.replace(commentPattern, '').replace(/[ \t]#[ \t].*$/gm, '');
}

function withoutPadding(text: string, separator: string): string {
  if (separator === ' ') return text.replace(/[ \t]{2,}|\t/g, ' ').replace(/^ | $/gm, '');
  return (separator === '|' ? text.replace(/^ *\|/gm, '') : text).replaceAll(`${separator} "`, `${separator}"`);
}

function parseSeparated({ line, text }: Slice, separator: string): Parsed {
  const { data, errors } = Papa.parse<string[]>(withoutPadding(text, separator), {
    delimiter: separator,
    newline: '\n',
  });
  const parsed: Parsed = { rows: [] };
  const quoted = text.includes('"');
  for (let index = 0, next = line; index < data.length; index++) {
    const row = { line: next++, cells: data[index] };
    const { cells } = row;
    if (index === errors[0]?.row) parsed.badQuote = { line: row.line, unclosed: errors[0].code === 'MissingQuotes' };
    let filled = 0;
    for (let at = 0; at < cells.length; at++) {
      if (quoted) next += countLineEnds(cells[at]);
      cells[at] = cells[at].trim();
      if (cells[at] !== '') filled = at + 1;
    }
    // Spreadsheets pad rows with separators. Between spaces, an empty cell is written "" and is meant.
    if (separator !== ' ' && filled < cells.length) cells.length = filled;
    if (filled > 0) parsed.rows.push(row);
  }
  return parsed;
}

/** The cells between the bars, unless the line's text runs across one. */
function cutAtBars(text: string, bars: number[]): string[] | undefined {
  const line = text.trimEnd();
  const cells: string[] = [];
  for (let at = 0; bars[at] < line.length; at++) {
    if (line[bars[at]] !== ' ' || at === bars.length - 1) return undefined;
    cells.push(line.slice(bars[at], bars[at + 1]).trim());
  }
  return cells;
}

function parse(slice: Slice, { separator, bars }: Dialect): Parsed {
  if (!bars) return parseSeparated(slice, separator);
  const rows = slice.text.split('\n').flatMap((text, index) => {
    const [line, cells] = [slice.line + index, cutAtBars(text, bars)];
    if (cells) return cells.length > 0 ? [{ line, cells }] : [];
    const words = text.trim().split(/\s+/);
    if (words.length === bars.length - 1) return [{ line, cells: words }];
    throw lineError(line, `expected ${bars.length - 1} columns, as between the header's bars, got ${words.length}`);
  });
  return { rows };
}

/** For a table's first lines, where a stray quotation mark in a title must not swallow what follows. */
export function splitLeniently(text: string, separator: string): Row[] {
  const { rows, badQuote } = parseSeparated({ line: 1, text }, separator);
  if (!badQuote) return rows;
  return text.split('\n').flatMap((each, index) => parseSeparated({ line: index + 1, text: each }, separator).rows);
}

/** pandas writes a missing value in a table of one column as "", to tell it from a blank row. */
function refuseLoneEmptyCell({ line, text }: Slice): void {
  const at = text.search(/^""$/m);
  if (at >= 0) throw lineError(line + countLineEnds(text.slice(0, at)), 'expected a finite number, got an empty cell');
}

function fromLine(first: number, { line, text }: Slice): Slice {
  if (line >= first) return { line, text };
  const lines = text.split('\n');
  return { line: first, text: lines.slice(first - line).join('\n') };
}

/** The rows from `firstLine` on, a slice of the file at a time. */
export async function* readRows(
  file: TextFile,
  layout: Dialect & { firstLine: number; width: number },
): AsyncIterable<Row[]> {
  const refuseQuote = (line: number): Error => lineError(line, 'a quotation mark is not closed at the end of its cell');
  // The row whose quoted cell goes on in the next slice.
  let open: Slice | undefined;
  for await (const whole of file.slices()) {
    if (!open && !/\S/.test(whole.text)) continue;
    const { line, text } = fromLine(layout.firstLine, whole);
    const slice = { line: open?.line ?? line, text: (open ? `${open.text}\n` : '') + withoutComments(text) };
    if (layout.width === 1) refuseLoneEmptyCell(slice);
    const { rows, badQuote } = parse(slice, layout);
    open = badQuote && fromLine(badQuote.line, slice);
    if (open && (!badQuote?.unclosed || open.text.length > longestRow)) throw refuseQuote(open.line);
    yield badQuote ? rows.filter((row) => row.line < badQuote.line) : rows;
  }
  if (open) throw refuseQuote(open.line);
}
