/** How a text table is laid out, judged from its first lines: its separator, its header and where its data starts. */
import { quote, ServiceError } from '../spec/errors.js';
import { isLabel, isMeantAsNumber, isNumber } from './cells.js';
import { lineError, type Row, splitLeniently as split } from './rows.js';

export interface Layout {
  separator: string;
  firstLine: number;
  width: number;
  /** For each column, what stands above it: a name, and perhaps a unit. Empty without a header. */
  labels: string[][];
  /** The labels come from a comment, which may be prose that happens to have as many words. */
  labelsInComment: boolean;
  /** The first column is the row index that pandas and R add. */
  indexed: boolean;
}

const separators = [';', '\t', ',', ' '];
const sampleLines = 300;
const mostLeadingLines = 100_000;
const longestSampleLine = 2 ** 20;

/** A spreadsheet's #N/A is a missing value, and must not drop its row in silence. */
const commentPattern = /^[ \t]*"?(?:#(?!N\/A|NUM!|REF!|NAME\?|NULL!|VALUE!|DIV\/0!)|%|\/\/)(.*)$/gm;

/** Keeps every line's number. */
export function withoutComments(text: string): string {
  return text.replace(commentPattern, '').replace(/[ \t]#[ \t].*$/gm, '');
}

function numberShare({ cells }: Row): number {
  return cells.filter(isNumber).length / cells.length;
}

const isText = ({ cells }: Row): boolean => !cells.some(isMeantAsNumber);
const isLabels = ({ cells }: Row): boolean => cells.every(isLabel);

/** The separator that makes the most numbers. */
function chooseSeparator(sample: string): string {
  const splits = separators.map((separator) => split(sample, separator).filter((row) => !isText(row)));
  const scores = splits.map((rows) => rows.reduce((sum, row) => sum + numberShare(row), 0));
  const best = scores.indexOf(Math.max(...scores));
  // What looks like one column with decimal commas may be two, which `isDecimalColumn` has to settle.
  const doubtful = commonestWidth(splits[best]) === 1 && splits[best].some(({ cells }) => /^\S*\d,\d/.test(cells[0]));
  return doubtful ? ',' : separators[best];
}

/** Of equally common widths the later wins, since titles come first. */
function commonestWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  let width = 0;
  for (const { cells } of rows) {
    const count = (counts.get(cells.length) ?? 0) + 1;
    counts.set(cells.length, count);
    if (count >= (counts.get(width) ?? 0)) width = cells.length;
  }
  return width;
}

const countsFrom = (start: number, cells: string[]): boolean => cells.every((cell, at) => cell === String(start + at));

/** The rows of the header, and the index of the first row of data. A damaged row counts as data, to be refused. */
function findStart(rows: Row[], width: number): { header: Row[]; start: number } {
  const [first] = rows;
  if (width > 1 && first.cells[0] === '' && countsFrom(0, first.cells.slice(1))) return { header: [first], start: 1 };
  const isHeader = (row: Row): boolean => isLabels(row) && row.cells.length === width;
  const sound = rows.findIndex((row) => row.cells.length === width && numberShare(row) > 0.5);
  const above = rows.slice(0, sound >= 0 ? sound : rows.findLastIndex((row) => !isText(row)));
  const lastHeader = sound >= 0 ? above.findLastIndex(isHeader) : above.findIndex(isHeader);
  const isData = (row: Row): boolean => {
    if (row.cells.length !== width && lastHeader < 0) {
      return isMeantAsNumber(row.cells[0]) || row.cells.filter(isNumber).length >= Math.max(width, 2);
    }
    return !isLabels(row) && !row.cells[0].endsWith(':');
  };
  const start = rows.findIndex((row, at) => at > lastHeader && isData(row));
  if (start < 0) throw lineError(first.line, `expected a table of numbers, got ${quote(first.cells.join(' '))}`);
  return { header: rows.slice(0, start).filter(isHeader), start };
}

/** A header may be wider than its rows, whose last cells are then empty. */
function widthOf(rows: Row[], separator: string): number {
  const width = commonestWidth(rows.filter((row) => !isText(row)));
  const above = rows[rows.findIndex((row) => row.cells.length >= width && !isText(row)) - 1];
  return separator !== ' ' && above && isLabels(above) ? Math.max(width, above.cells.length) : width;
}

/** `numpy.savetxt` writes its header as a comment. */
function commentedHeader(linesAbove: string[], separator: string, width: number): Row[] {
  const comment = [...linesAbove.join('\n').matchAll(commentPattern)].at(-1)?.[1] ?? '';
  const candidates = [separator, ' ', ','].flatMap((each) => split(comment, each));
  return candidates.filter((row) => row.cells.length === width && isLabels(row)).slice(0, 1);
}

/** Whether rows such as 1,5 are one column with decimal commas, and not two columns of integers. */
function isDecimalColumn(data: Row[], hasHeader: boolean): boolean {
  const pairs = data.every(({ cells }) => cells.length <= 2 && /^[-+]?\d+(,\d+(e[-+]?\d+)?)?$/i.test(cells.join()));
  const pair = data.find(({ cells }) => cells.length === 2);
  if (hasHeader || !pairs || !pair) return false;
  if (data.some(({ cells }) => cells[0] === '-0' || /^0\d/.test(cells[1] ?? ''))) return true;
  const { line, cells } = pair;
  const fix = 'name both columns in a header line, or write decimal points';
  throw lineError(line, `${quote(cells.join())} may be two numbers, or one with a decimal comma; ${fix}`);
}

function layoutWith(separator: string, lines: string[], sample: string): Layout {
  const rows = split(sample, separator);
  const width = widthOf(rows, separator);
  if (width === 0) {
    const got = rows.length === 0 ? 'no data' : `text that starts ${quote(sample.trimStart())}`;
    throw new ServiceError('invalid_array', `expected a .npy file, a .npz file or a table of numbers, got ${got}`);
  }
  const { header: found, start } = findStart(rows, width);
  let header = found;
  const data = rows.slice(start);
  const [{ line: firstLine, cells: firstCells }] = data;
  const above = rows[start - 1];
  const rowNumbers = data.map(({ cells }) => cells[0]);
  if (
    header.length === 0 &&
    above?.cells.length === width - 1 &&
    isText(above) &&
    width > 2 &&
    countsFrom(1, rowNumbers)
  ) {
    header = [{ ...above, cells: ['', ...above.cells] }];
  }
  const labelsInComment = header.length === 0;
  if (labelsInComment) header = commentedHeader(lines.slice(0, firstLine - 1), separator, width);
  if (separator === ',' && isDecimalColumn(data, width > 1 && header.length > 0)) return layoutWith(';', lines, sample);
  if (
    header.length === 0 &&
    width > 1 &&
    countsFrom(0, firstCells) &&
    data[1]?.cells.every((cell) => /[.,]/.test(cell))
  ) {
    throw lineError(
      firstLine,
      `${quote(firstCells.join())} may be data, or the columns' numbers; put a line of names at the top`,
    );
  }
  const labels = Array.from({ length: width }, (_, column) => header.map(({ cells }) => cells[column]).filter(Boolean));
  const indexed =
    header.length > 0 && width > 1 && labels[0].length === 0 && rowNumbers.every((cell) => /^\d+$/.test(cell));
  return { separator, firstLine, width, labels, labelsInComment, indexed };
}

/** `text` has LF line ends, and still has its comments. */
export function findLayout(text: string): Layout {
  const lines: string[] = [];
  const content: string[] = [];
  let [filled, characters] = [0, 0];
  // Comments and blank lines do not count towards the sample.
  for (const [line] of text.matchAll(/^.*$/gm)) {
    if (line.length > longestSampleLine)
      throw lineError(lines.length + 1, 'expected a row of a table, got over a million characters');
    if (lines.push(line) > mostLeadingLines) break;
    content.push(withoutComments(line));
    const { length } = content[content.length - 1];
    characters += length;
    if (length > 0 && ++filled >= 3 && (filled === sampleLines || characters > 2 ** 16)) break;
  }
  const sample = content.join('\n');
  return layoutWith(chooseSeparator(sample), lines, sample);
}
