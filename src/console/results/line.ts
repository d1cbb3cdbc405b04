import { type Grid, outline, type Part, type Range, within } from '../arrays/reduce.js';
import type { Values } from '../arrays/values.js';
import { scatter, type Trace } from '../plots/figure.js';

export interface Line {
  values: Values;
  grid: Grid;
  /** Where the value at an index of the grid is in `values`. */
  positionOf: (index: number) => number;
  part?: Part;
}

const mostMarkedPoints = 100;

/** The part of a line that lies in `range`, to a screen's resolution. `inverted` draws it against log(1/x). */
export async function lineTrace(
  { values, grid, positionOf, part = 'real' }: Line,
  range: Range | undefined,
  signal: AbortSignal,
  inverted = false,
): Promise<Trace> {
  const { first, count } = within(grid, range);
  const xOf = (index: number): number => grid.start + (first + index) * grid.step;
  const placeOf = inverted ? (index: number) => Math.log(xOf(index) || grid.step / 2) : undefined;
  const selection = { values, count, positionOf: (index: number) => positionOf(first + index) };
  const { indices, heights } = await outline(selection, part, { placeOf, signal });
  const x = indices.map((index) => (inverted ? 1 / xOf(index) : xOf(index)));
  return scatter(x, heights, { mode: count > mostMarkedPoints ? 'lines' : 'lines+markers', hoverinfo: 'x+y' });
}
