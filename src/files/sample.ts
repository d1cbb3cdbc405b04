/** A table's first lines, from which its layout is judged. */
import { isLabel, isMeantAsNumber, isNumber } from './cells.js';
import { commentPattern, type Row, withoutComments } from './rows.js';
import type { TextFile } from './text.js';

export interface Line {
  /** Its number in the file. */
  line: number;
  text: string;
}

export interface Sample {
  /** Without comments, blank lines, and the rules above the data. */
  lines: Line[];
  /** The last comments above the data, and perhaps some below its start, without their marks. */
  comments: Line[];
  /** How many pieces the last rule above the data has, as 2 in "---- ---". */
  ruledColumns: number;
  /** The line of the first rule that is no comment, or 0. */
  ruleLine: number;
}

const sampleLines = 300;
const sampleCharacters = 2 ** 16;
const mostComments = 50;
/** Only the comment just above the data may be the header of a wide table, and is kept whole. */
const longestComment = 4096;
/** A wider row is judged by its start. */
const judgedCells = 1000;

/** A line drawn with dashes or the like, as under a header. */
const isRule = (text: string): boolean => /^[-=_~*#+|,;\s]*$/.test(text);

export const isText = ({ cells }: Row): boolean => !cells.slice(0, judgedCells).some(isMeantAsNumber);
export const isLabels = ({ cells }: Row): boolean => cells.slice(0, judgedCells).every(isLabel);

/** Of the cells that are not empty. */
export function numberShare({ cells }: Row): number {
  const filled = cells.slice(0, judgedCells).filter(Boolean);
  return filled.filter(isNumber).length / Math.max(filled.length, 1);
}

/** Of equally common widths the later wins, since titles come first. */
export function commonestWidth(rows: Row[]): number {
  const counts = new Map<number, number>();
  let width = 0;
  for (const { cells } of rows) {
    const count = (counts.get(cells.length) ?? 0) + 1;
    counts.set(cells.length, count);
    if (count >= (counts.get(width) ?? 0)) width = cells.length;
  }
  return width;
}

/** Whether a line starts with numbers, and so is below any header. */
const startsWithNumbers = (text: string): boolean =>
  /^[\s"(|]*[-+−.]*\d[\d\s.,;|"()eEdDij+−-]*$/.test(text.slice(0, 20));

/** IPAC's keywords and comments, of which there may be hundreds. */
const isIpacNote = (text: string): boolean => /^\\(?:\s|\w+\s*=|$)/.test(text);

export async function takeSample(file: TextFile): Promise<Sample> {
  const sample: Sample = { lines: [], comments: [], ruledColumns: 0, ruleLine: 0 };
  let [characters, metData] = [0, false];
  const takeNote = (line: number, text: string): void => {
    if (isRule(text)) {
      if (!metData && /[-=]/.test(text)) sample.ruledColumns = text.trim().split(/\s+/, judgedCells).length;
      return;
    }
    const count = sample.comments.push({ line, text });
    const shortened = sample.comments[count - (metData ? 1 : 2)];
    if (shortened) shortened.text = shortened.text.slice(0, longestComment);
    if (count > mostComments) sample.comments.shift();
  };
  for await (const slice of file.slices()) {
    if (!/\S/.test(slice.text)) continue;
    for (const [index, whole] of slice.text.split('\n').entries()) {
      const [line, text] = [slice.line + index, withoutComments(whole)];
      if (text.trim() === '') {
        // A title may start with a number too, so comments are kept for as long as there is room.
        const hasRoom = !metData || sample.comments.length < mostComments;
        if (hasRoom) takeNote(line, whole.replace(commentPattern, '$1'));
      } else if (!metData && isRule(text)) {
        if (/[-=]/.test(text)) sample.ruleLine ||= line;
        takeNote(line, text);
      } else if (metData || !isIpacNote(text)) {
        metData ||= startsWithNumbers(text);
        characters += text.length;
        const count = sample.lines.push({ line, text });
        if (count === sampleLines || (count >= 3 && characters > sampleCharacters)) return sample;
      }
    }
  }
  return sample;
}
