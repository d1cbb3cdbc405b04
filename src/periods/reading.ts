/** Says in words which columns and rows of a table a job used. */
import type { Origin } from '../spec/origin.js';

const count = (rows: number): string => rows.toLocaleString('en');

/** A line for the columns, and one for the rows of curves. None if the job read no table. */
export function describeReading({ inputs = {} }: { inputs?: Record<string, Origin> | undefined }): string[] {
  const columns = Object.entries(inputs).flatMap(([input, origin]) =>
    origin.columns ? [`${input} ${origin.columns.map((name) => JSON.stringify(name)).join(' and ')}`] : [],
  );
  if (columns.length === 0) return [];
  const { layout, where, rows } = inputs.times?.table ?? {};
  const first = `Columns${layout ? ` (${layout})` : ''}: ${columns.join(', ')}`;
  if (!rows) return [first];
  const parts = [
    `${count(rows.used)} of ${count(rows.read)} used`,
    ...(rows.unmeasured > 0 ? [`${count(rows.unmeasured)} with no measurement`] : []),
    ...(rows.unchosen > 0 ? [`${count(rows.unchosen)} not chosen by ${JSON.stringify(where)}`] : []),
  ];
  return [first, `Rows: ${parts.join(', ')}`];
}
