/** Decimal numbers straight from a file's bytes. Making a string of each would take most of a table's reading time. */

const [zero, minus, plus, lowerE] = Buffer.from('0-+e');
const lowerCaseBit = 0x20;
/** All that a double holds exactly. */
const powersOfTen = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** The nearest double, as `Number` gives it, or NaN for anything but a finite number such as -1.5 or 2e-3. */
export function parseDecimal(bytes: Buffer, start: number, end: number, mark: number): number {
  const negative = bytes[start] === minus;
  const first = negative || bytes[start] === plus ? start + 1 : start;
  let digits = 0;
  let markAt = -1;
  let at = first;
  for (; at < end; at++) {
    const digit = bytes[at] - zero;
    if (digit >= 0 && digit <= 9) digits = 10 * digits + digit;
    else if (bytes[at] === mark && markAt < 0) markAt = at;
    else break;
  }
  if (at - first <= (markAt < 0 ? 0 : 1)) return Number.NaN;
  const decimals = markAt < 0 ? 0 : at - markAt - 1;
  // Both operands are exact, so the one rounding is the right one.
  if (at === end && digits <= Number.MAX_SAFE_INTEGER && decimals < powersOfTen.length) {
    return (negative ? -digits : digits) / powersOfTen[decimals];
  }
  if (at < end && (bytes[at] | lowerCaseBit) !== lowerE) return Number.NaN;
  const value = Number(bytes.toString('latin1', start, end));
  return Number.isFinite(value) ? value : Number.NaN;
}
