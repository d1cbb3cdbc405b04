/** What a picture shows, as plain data. It is small whatever the array's size, and so can be sent to another thread. */

export interface Axis {
  label: string;
  /** The values at the left and right, or at the bottom and top. Left out, they fit the data. */
  range?: [number, number];
  logarithmic?: boolean;
  /** Ticks stand only at whole numbers. */
  whole?: boolean;
  /** With no `range`: the values grow downwards, as magnitudes do. */
  reversed?: boolean;
}

export interface Point {
  x: number;
  y: number;
}

export interface Series {
  /** `stems` rise from 0 to each point, and `marks` are rings that call attention to it. */
  style: 'line' | 'dots' | 'stems' | 'marks';
  /** For the legend. */
  name?: string;
  points: Point[];
}

export interface Plot {
  title?: string;
  x: Axis;
  y: Axis;
  series: Series[];
}

/** Row by row, from the top left. NaN is left blank. */
export interface Cells {
  columns: number;
  rows: number;
  values: Float64Array;
}

type BoundedAxis = Axis & Required<Pick<Axis, 'range'>>;

export interface Image {
  x: BoundedAxis;
  y: BoundedAxis;
  /** The values that are black and white. */
  scale: BoundedAxis;
  /** Width over height. */
  aspect: number;
  cells: Cells;
}

/** One image, or plots one above the other. */
export type Figure = { title: string } & ({ image: Image } | { plots: Plot[] });
