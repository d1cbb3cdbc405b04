/** Which character separates a table's cells. */
import { isNumber } from '../table/cells.js';
import { commonestWidth, type Head, isLabels, isText, numberShare, type Row, split } from './head.js';

const separators = [';', '\t', ',', ' ', '|'];
/** A longer line is judged by its start. */
const judgedCharacters = 2 ** 14;
const tabStop = 8;

const countFilled = (cells: string[]): number => cells.filter((cell) => cell.trim() !== '').length;

/** Where an editor shows each cell that is not empty. */
function tabStopsOf({ cells }: Row): string {
  let stop = 0;
  return cells
    .flatMap((cell) => {
      const start = stop;
      stop += 1 + Math.floor(cell.length / tabStop);
      return cell === '' ? [] : [start];
    })
    .join();
}

/** Whether repeated tabs only line the columns up. Otherwise they enclose empty cells, which keep their places. */
function tabsArePadding(data: Row[], heading: string[] | undefined): boolean {
  if (!data.some(({ cells }) => cells.includes(''))) return false;
  if (heading) return data.every(({ cells }) => countFilled(cells) === countFilled(heading));
  return new Set(data.map(tabStopsOf)).size === 1;
}

/** For a table that splits at its tabs as well as at all white space. */
function tabOrSpace(data: Row[], { lines, comments }: Head): string {
  const isSeveralNumbers = (cell: string): boolean => cell.split(/ +/).filter(isNumber).length > 1;
  const first = data.find(({ cells }) => cells.length > 1 && cells.some(isNumber));
  if (!first) return ' ';
  const firstLine = lines[first.line - 1].line;
  const above = [...comments, ...lines].filter(({ line }) => line < firstLine).map(({ text }) => text.trim());
  const rows = data.filter(({ line }) => line >= first.line);
  const width = commonestWidth(rows);
  const heading =
    above.findLast((text) => text.includes('\t'))?.split('\t') ??
    above.map((text) => text.split(/[ ,]+/)).findLast(({ length }) => length === width);
  const mixed = rows.some(({ cells }) => cells.some(isSeveralNumbers)) && heading?.length !== width;
  return mixed || tabsArePadding(rows, heading) ? ' ' : '\t';
}

/** Whether a header of three names or more stands above rows of just as many cells. Free text in them then counts for nothing. */
function fitsHeader(rows: Row[]): boolean {
  const width = commonestWidth(rows);
  const header = rows.find(({ cells }) => cells.length >= width);
  return width > 2 && header !== undefined && isLabels(header) && !rows.every(isText);
}

/** The separator that fits the header, or else makes the most numbers. */
export function chooseSeparator(head: Head): string {
  const text = head.lines.map((each) => each.text.slice(0, judgedCharacters)).join('\n');
  const whole = separators.map((separator) => split(text, separator));
  const fitting = separators.find((separator, at) => /[;,]/.test(separator) && fitsHeader(whole[at]));
  if (fitting) return fitting;
  const splits = whole.map((rows) => rows.filter((row) => !isText(row)));
  const scores = splits.map((rows) => rows.reduce((sum, row) => sum + numberShare(row), 0));
  const best = scores.indexOf(Math.max(...scores));
  // What looks like one column with decimal commas may be two, which `isDecimalColumn` has to settle.
  const doubtful = commonestWidth(splits[best]) === 1 && splits[best].some(({ cells }) => /^\S*\d,\d/.test(cells[0]));
  if (doubtful) return ',';
  const byTabs = splits[separators.indexOf('\t')];
  const hasTabs = /\s/.test(separators[best]) && commonestWidth(byTabs) > 1;
  return hasTabs ? tabOrSpace(byTabs, head) : separators[best];
}
