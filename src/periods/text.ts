/** The table of periods as text, a batch of rows at a time. */
import Papa from 'papaparse';
import type { PeriodRow } from './schema.js';

/** What a spreadsheet would run as a formula. A negative whole number is none. */
const formula = /^(?!-\d+$)[=+\-@\t\r]/;

export async function* periodsAsCsv(batches: AsyncIterable<PeriodRow[]>): AsyncIterable<string> {
  yield 'id,period,power,false_alarm,points\n';
  for await (const rows of batches) {
    const cells = rows.map(({ id, period, power, falseAlarm, points }) => [id, period, power, falseAlarm, points]);
    // A semicolon or a tab is another spreadsheet's separator.
    const quotes = (cell: unknown): boolean => typeof cell === 'string' && /[;\t]/.test(cell);
    yield `${Papa.unparse(cells, { newline: '\n', escapeFormulae: formula, quotes })}\n`;
  }
}

export async function* periodsAsJson(batches: AsyncIterable<PeriodRow[]>, total: number): AsyncIterable<string> {
  let separator = '';
  yield `{"total":${total},"periods":[`;
  for await (const rows of batches) {
    yield separator + JSON.stringify(rows).slice(1, -1);
    separator = ',';
  }
  yield ']}';
}
