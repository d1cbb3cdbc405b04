/** A job's first output, one item at a time, as a line or an image. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { elementCount } from '../../spec/dtype.js';
import type { Job } from '../../spec/resources.js';
import type { Part } from '../arrays/reduce.js';
import { storedValues } from '../arrays/values.js';
import { Choice, Index } from '../parts/controls.js';
import { fileStem } from '../parts/save.js';
import type { Figure, View } from '../plots/figure.js';
import { Plot } from '../plots/plot.js';
import { arrange } from './axes.js';
import { ImageView, type Item } from './image.js';
import { lineTrace } from './line.js';

const partCaptions = {
  magnitude: 'magnitude',
  phase: 'phase (radians)',
  real: 'real part',
  imaginary: 'imaginary part',
};

async function lineFigure(
  { values, axes: [grid], start, part, quantity }: Item,
  view: View,
  signal: AbortSignal,
): Promise<Figure> {
  const line = { values, grid, part, positionOf: (index: number) => start + grid.stored(index) };
  return {
    traces: [await lineTrace(line, view.x, signal)],
    x: { title: grid.title },
    y: { title: quantity },
  };
}

export function OutputView({ job }: { job: Job }): VNode {
  const [[name, array]] = Object.entries(job.outputs);
  const arrangement = arrange(job, name, array);
  const { itemAxes, axes } = arrangement;
  const isComplex = array.dtype.startsWith('complex');
  const [part, setPart] = useState<Part>(isComplex ? 'magnitude' : 'real');
  const [indices, setIndices] = useState(itemAxes.map(() => 0));
  if (elementCount(array.shape) === 0) return <p class="quiet">The result is empty.</p>;

  const itemIndex = indices.reduce((flat, index, axis) => flat * itemAxes[axis] + index, 0);
  const item: Item = {
    ...arrangement,
    title: name[0].toUpperCase() + name.slice(1),
    fileStem: fileStem(job, [name, ...indices].join('-')),
    values: storedValues(array),
    start: itemIndex * elementCount(axes.map(({ count }) => count)),
    part,
    quantity: isComplex ? partCaptions[part] : 'value',
  };
  const controls = (
    <>
      {itemAxes.map((count, axis) => (
        <Index
          key={axis}
          label={itemAxes.length > 1 ? `Item on axis ${axis}` : 'Item'}
          count={count}
          value={indices[axis]}
          onChange={(index) => setIndices(indices.with(axis, index))}
        />
      ))}
      {isComplex && <Choice label="Show" value={part} options={partCaptions} onChange={setPart} />}
    </>
  );
  if (axes.length > 1) {
    return (
      <section>
        <ImageView item={item}>{controls}</ImageView>
      </section>
    );
  }
  return (
    <section>
      <Plot
        title={item.title}
        fileStem={item.fileStem}
        inputs={[item.start, part]}
        load={(view, signal) => lineFigure(item, view, signal)}
      />
      <div class="controls">{controls}</div>
    </section>
  );
}
