/** A table's text as rows of cells, each with its line's number. Lines end in LF. */
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import Papa from 'papaparse';
import { ServiceError } from '../spec/errors.js';

export interface Row {
  line: number;
  cells: string[];
}

interface Parsed {
  /** Without the blank ones. */
  rows: Row[];
  nextLine: number;
  badQuote?: { line: number; unclosed: boolean };
}

const sliceCharacters = 2 ** 16;

export function lineError(line: number, detail: string): ServiceError {
  return new ServiceError('invalid_array', `line ${line}: ${detail}`);
}

/** A space as the separator stands for any run of spaces and tabs. */
function parse(text: string, separator: string, firstLine: number): Parsed {
  const plain = separator === ' ' ? text.replace(/[ \t]+/g, ' ') : text.replaceAll(`${separator} "`, `${separator}"`);
  const { data, errors } = Papa.parse<string[]>(plain, { delimiter: separator, newline: '\n' });
  const parsed: Parsed = { rows: [], nextLine: firstLine };
  for (const [index, record] of data.entries()) {
    const line = parsed.nextLine++;
    if (index === errors[0]?.row) parsed.badQuote = { line, unclosed: errors[0].code === 'MissingQuotes' };
    for (const cell of record) if (cell.includes('\n')) parsed.nextLine += cell.split('\n').length - 1;
    const cells = (separator === ' ' ? record.filter(Boolean) : record).map((cell) => cell.trim());
    while (cells.at(-1) === '') cells.pop();
    if (cells.length > 0) parsed.rows.push({ line, cells });
  }
  return parsed;
}

/** For a table's first lines, where a stray quotation mark in a title must not swallow what follows. */
export function splitLeniently(text: string, separator: string): Row[] {
  const { rows, badQuote } = parse(text, separator, 1);
  return badQuote ? text.split('\n').flatMap((line, index) => parse(line, separator, index + 1).rows) : rows;
}

/** In slices, so that a large table does not hold up the API's other requests. */
export async function* readRows(text: string, separator: string, firstLine: number): AsyncIterable<Row[]> {
  let start = 0;
  for (let line = 1; line < firstLine; line++) start = text.indexOf('\n', start) + 1;
  for (let [line, length] = [firstLine, sliceCharacters]; start < text.length; await yieldToOthers()) {
    const lineEnd = text.indexOf('\n', start + length);
    const end = lineEnd < 0 ? text.length : lineEnd;
    const { rows, nextLine, badQuote } = parse(text.slice(start, end), separator, line);
    if (!badQuote) {
      yield rows;
      [start, line, length] = [end + 1, nextLine, sliceCharacters];
    } else if (badQuote.unclosed && end < text.length) {
      length *= 2;
    } else {
      throw lineError(badQuote.line, 'a quotation mark is not closed at the end of its cell');
    }
  }
}
