/** An image, or a slice of a volume, with its colour scale. */
import type { ColorScale } from 'plotly.js';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { elementCount } from '../../spec/dtype.js';
import { type Part, pool, within } from '../arrays/reduce.js';
import type { Values } from '../arrays/values.js';
import { Choice, Entry, Index, Toggle } from '../parts/controls.js';
import { formatNumber } from '../parts/format.js';
import type { Axis, Figure, Trace, View } from '../plots/figure.js';
import { Plot } from '../plots/plot.js';
import type { Arrangement, ArrayAxis } from './axes.js';

/** One item of an output. */
export interface Item extends Arrangement {
  title: string;
  fileStem: string;
  values: Values;
  /** The position of its first value. */
  start: number;
  part: Part;
  /** What that part is called. */
  quantity: string;
}

const colourScales = { grey: 'Greys', viridis: 'Viridis', hot: 'Hot', 'blue to red': 'RdBu' };

interface Look {
  /** The axis of a volume that is held, and where. */
  across: number;
  slice: number;
  colours: string;
  isLogarithmic: boolean;
  least: string;
  most: string;
}

function spanOf({ title, start, step, count }: ArrayAxis): Axis {
  return { title, extent: [start - step / 2, start + (count - 0.5) * step] };
}

function colouring(cells: Float64Array[], quantity: string, { colours, isLogarithmic, least, most }: Look): Trace {
  const z = cells.map((row) => Array.from(row, (cell) => (isLogarithmic ? Math.log10(Math.abs(cell)) : cell)));
  const finite = z.flat().filter(Number.isFinite);
  const bound = (typed: string, further: (a: number, b: number) => number): number =>
    typed && Number.isFinite(Number(typed)) ? Number(typed) : finite.reduce((a, b) => further(a, b), finite[0]);
  const text = isLogarithmic ? `log₁₀ |${quantity}|` : quantity;
  return {
    z,
    zmin: bound(least, Math.min),
    zmax: bound(most, Math.max),
    colorscale: colours as ColorScale,
    colorbar: { thickness: 12, outlinewidth: 0, xpad: 4, exponentformat: 'e', title: { text, side: 'right' } },
  };
}

async function imageFigure(item: Item, look: Look, view: View, signal: AbortSignal): Promise<Figure> {
  const { values, part, isSky } = item;
  const axes = item.axes.map((axis, index) => ({
    ...axis,
    stride: elementCount(item.axes.slice(index + 1).map(({ count }) => count)),
  }));
  const [held] = axes.length > 2 ? axes.splice(look.across, 1) : [];
  const origin = item.start + (held ? held.stored(look.slice) * held.stride : 0);
  const [rows, columns] = axes.map((axis, index) => ({
    axis,
    ...within(axis, (index === 0) === Boolean(isSky) ? view.x : view.y),
  }));
  const positionOf = (index: number): number =>
    origin +
    rows.axis.stored(rows.first + Math.floor(index / columns.count)) * rows.axis.stride +
    columns.axis.stored(columns.first + (index % columns.count)) * columns.axis.stride;
  const selection = { values, count: rows.count * columns.count, positionOf };
  const { cells, factor } = await pool(selection, columns.count, part, signal);

  const [x, y] = isSky ? [rows, columns] : [columns, rows];
  const firstCell = ({ axis, first }: typeof x): number => axis.start + (first + (factor - 1) / 2) * axis.step;
  const places = { x0: firstCell(x), dx: x.axis.step * factor, y0: firstCell(y), dy: y.axis.step * factor };
  return {
    traces: [
      { type: 'heatmap', transpose: isSky, hoverinfo: 'x+y+z', ...places, ...colouring(cells, item.quantity, look) },
    ],
    x: { ...spanOf(x.axis), isReversed: isSky },
    y: { ...spanOf(y.axis), isReversed: !isSky },
    isSquare: true,
    note: [
      held && `At ${formatNumber(held.start + look.slice * held.step)} on ${held.title}.`,
      factor > 1 && `Each cell shows the strongest of ${factor} × ${factor} values. Zoom in to see them all.`,
    ]
      .filter(Boolean)
      .join(' '),
  };
}

/** `children` are the controls that choose the item. */
export function ImageView({ item, children }: { item: Item; children: ComponentChildren }): VNode {
  const middleOf = (axis: number): number => Math.floor(item.axes[axis].count / 2);
  const [look, setLook] = useState<Look>({
    across: 0,
    slice: middleOf(0),
    colours: item.isSky ? colourScales.viridis : colourScales.grey,
    isLogarithmic: false,
    least: '',
    most: '',
  });
  const change = (changes: Partial<Look>): void => setLook((before) => ({ ...before, ...changes }));
  return (
    <div class="viewer">
      <Plot
        key={look.across}
        title={item.title}
        fileStem={item.fileStem}
        size="square"
        inputs={[item.start, item.part, look]}
        load={(view, signal) => imageFigure(item, look, view, signal)}
      />
      <div class="controls">
        {item.axes.length > 2 && (
          <>
            <Index
              label="Slice"
              count={item.axes[look.across].count}
              value={look.slice}
              onChange={(slice) => change({ slice })}
            />
            <Choice
              label="Slice across"
              value={String(look.across)}
              options={Object.fromEntries(item.axes.map((_, axis) => [axis, `axis ${axis}`]))}
              onChange={(axis) => change({ across: Number(axis), slice: middleOf(Number(axis)) })}
            />
          </>
        )}
        {children}
        <Choice
          label="Colours"
          value={look.colours}
          options={Object.fromEntries(Object.entries(colourScales).map(([caption, name]) => [name, caption]))}
          onChange={(colours) => change({ colours })}
        />
        <Entry label="Scale from" placeholder="least" value={look.least} onChange={(least) => change({ least })} />
        <Entry label="Scale to" placeholder="most" value={look.most} onChange={(most) => change({ most })} />
        <Toggle
          label="Logarithmic"
          value={look.isLogarithmic}
          onChange={(isLogarithmic) => change({ isLogarithmic, least: '', most: '' })}
        />
      </div>
    </div>
  );
}
