/** A periodogram's outputs as CSV with named columns, the same from the API and from the command line. */
import type { ArrayValues } from '../arrays/values.js';

export interface PeriodogramOutput {
  /** The output's name in its job. */
  output: string;
  frequencies: { start: number; step: number };
}

export const peakColumns = ['curve', 'frequency', 'period', 'power'];

/** A curve may have fewer peaks than were asked for. */
export function* peakRows({ shape: [, count], real }: ArrayValues): Iterable<number[]> {
  for (let at = 0; 2 * at < real.length; at++) {
    const frequency = real[2 * at];
    if (!Number.isNaN(frequency)) yield [Math.floor(at / count), frequency, 1 / frequency, real[2 * at + 1]];
  }
}

function* curveRows({ shape: [curves, width = 1], real }: ArrayValues): Iterable<number[]> {
  for (let curve = 0; curve < curves; curve++) {
    yield [curve, ...Array.from({ length: width }, (_, column) => real[curve * width + column])];
  }
}

function* tableLines(columns: string[], rows: Iterable<number[]>): Iterable<string> {
  yield `${columns.join()}\n`;
  for (const row of rows) yield `${row.join()}\n`;
}

/** A row for each frequency and a column for each curve, cell by cell, since the curves may be very many. */
function* spectrumCells(name: string, values: ArrayValues, { frequencies }: PeriodogramOutput): Iterable<string> {
  const [curves, count] = values.shape;
  yield 'frequency';
  for (let curve = 0; curve < curves; curve++) yield `,${name}${curves > 1 ? curve : ''}`;
  for (let at = 0; at < count; at++) {
    yield `\n${frequencies.start + at * frequencies.step}`;
    for (let curve = 0; curve < curves; curve++) yield `,${values.real[curve * count + at]}`;
  }
  yield '\n';
}

/** The text, in short pieces. */
export function periodogramCsv(values: ArrayValues, source: PeriodogramOutput): Iterable<string> {
  switch (source.output) {
    case 'peaks':
      return tableLines(peakColumns, peakRows(values));
    case 'periods':
      return tableLines(['curve', 'period', 'power', 'false_alarm', 'points'], curveRows(values));
    case 'failures':
      return tableLines(['curve', 'failure'], curveRows(values));
    default:
      return spectrumCells(source.output === 'windowFunction' ? 'window' : 'power', values, source);
  }
}
