/** What a file holds: its columns or arrays, and a plot of its curve or its nodes. */
import type { VNode } from 'preact';
import type { FileSummary } from '../../files/summary-schema.js';
import { formatShape } from '../../spec/dtype.js';
import { counted } from '../parts/format.js';
import { Table } from '../parts/table.js';
import { type Figure, scatter } from '../plots/figure.js';
import { Plot } from '../plots/plot.js';
import { type Attachment, arrayOf, type Draft, operationOf, sourceOf } from './draft.js';
import { samplesOf } from './samples.js';

const shownRows = 4;

export function describeContents(attachment: Attachment): string | undefined {
  const { summary } = attachment;
  const array = arrayOf(attachment);
  if (array) return `${formatShape(array.shape)} ${array.dtype}`;
  if (summary?.arrays) return counted(summary.arrays.length, 'array');
  if (!summary?.table) return undefined;
  const layout = summary.curve?.layout ? `, in the layout of ${summary.curve.layout}` : '';
  return `${counted(summary.table.rows, 'row')} of ${counted(summary.table.columns.length, 'column')}${layout}`;
}

export function Contents({ summary: { format, arrays, table } }: { summary: FileSummary }): VNode | null {
  if (table) {
    const heads = table.columns.map(({ name, unit }) => (unit ? `${name} (${unit})` : name));
    const rows = table.firstRows.slice(0, shownRows).map((cells, key) => ({ key, cells }));
    return <Table name="First rows" heads={heads} rows={rows} />;
  }
  if (format !== 'npz' || !arrays) return null;
  const rows = arrays.map(({ name, shape, dtype }) => ({ key: name, cells: [name, formatShape(shape), dtype] }));
  return <Table name="Arrays" heads={['array', 'shape', 'type']} rows={rows} />;
}

/** The input that is drawn for each kind of job, and the plot's title. */
const drawnInputs = { times: 'Curve', nodes: 'Nodes', uvw: 'Baselines' };

function figureOf(current: Draft, input: string): Figure | undefined {
  const [x, y] = [...samplesOf(current, input), ...(input === 'times' ? samplesOf(current, 'values') : [])];
  if (!x) return undefined;
  if (!y) {
    const places = x.values.map((_, index) => index / x.values.length);
    return { traces: [scatter(x.values, places)], x: { title: input }, y: { title: 'place in the file' } };
  }
  const traces = [scatter(x.values, y.values)];
  if (input === 'times') {
    const [time, value] = ['times', 'values'].map((name) => sourceOf(current, name)?.part || name);
    return { traces, x: { title: time }, y: { title: value, isReversed: /mag/i.test(value) } };
  }
  const [first, second] = input === 'uvw' ? ['u (m)', 'v (m)'] : ['column 0', 'column 1'];
  return { traces, x: { title: first }, y: { title: second }, isSquare: true };
}

export function Preview({ current }: { current: Draft }): VNode | null {
  const [input, title] = Object.entries(drawnInputs).find(([name]) => name in operationOf(current).inputs) ?? [];
  const figure = input && figureOf(current, input);
  if (!figure || !title) return null;
  const sources = [input, 'values'].map((name) => sourceOf(current, name));
  const key = JSON.stringify(sources.map((source) => [source?.attachment.key, source?.part, source?.attachment.pick]));
  const points = figure.traces[0].x?.length ?? 0;
  const note = points > 1000 ? `A sample of ${counted(points, 'point')}.` : undefined;
  return (
    <Plot key={key} title={title} fileStem={input} size="small" inputs={[key]} load={() => ({ ...figure, note })} />
  );
}
