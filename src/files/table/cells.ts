/** Numbers as they are written in a table's cells. */

const unsigned = String.raw`(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][+-]?\d+)?`;
const realPattern = new RegExp(`^[+-]?${unsigned}$`);
const complexPattern = new RegExp(`^(?:([+-]?${unsigned}) ?(?=[+-]))?([+-]?) ?(${unsigned})[ij]$`);
const missingPattern = /^(?:[+-]?(?:nan|inf|infinity)|na|nat|<na>|n\/a|null|none|--|\\nodata|#.+!|#n\/a|#name\?)$/i;
const longestNumber = 1000;

function toNumber(text: string): number {
  return Number(text.replace(',', '.').replace(/d/i, 'e'));
}

/** The value of a cell with either decimal mark: a number, a pair for 1+2j, or undefined. */
export function parseCell(cell: string): number | [number, number] | undefined {
  if (cell.length > longestNumber) return undefined;
  if (realPattern.test(cell)) return /[,dD]/.test(cell) ? toNumber(cell) : Number(cell);
  const text = cell.replaceAll('−', '-');
  if (realPattern.test(text)) return toNumber(text);
  // Python puts a complex number in brackets. Around a real one, they are an accountant's minus.
  const [, real = '0', sign, imag] = text.replace(/^\((.*)\)$/, '$1').match(complexPattern) ?? [];
  return imag === undefined ? undefined : [toNumber(real), toNumber(sign + imag)];
}

export function isNumber(cell: string): boolean {
  return parseCell(cell) !== undefined;
}

export function isMissing(cell: string): boolean {
  return missingPattern.test(cell);
}

/** As surveys write what was too faint or too bright to measure: `>16.5`. */
export function isLimit(cell: string): boolean {
  return /^[<>≤≥]/.test(cell) && isNumber(cell.slice(1).trimStart());
}

/** Whether a cell stands where a number should, even a damaged or missing one. Dashes alone may be a rule or a unit. */
export function isMeantAsNumber(cell: string): boolean {
  return /^\P{L}{0,3}\p{Nd}/u.test(cell) || (isMissing(cell) && cell !== '--');
}

/** Whether a cell can be a column's name or unit. "about 2.5" cannot, and nor can the key in "Source: survey". */
export function isLabel(cell: string): boolean {
  return !isMeantAsNumber(cell) && !/(\s\S?\d+[.,]\d+|:)$/.test(cell.slice(-longestNumber));
}
