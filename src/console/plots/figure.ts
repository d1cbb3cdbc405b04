/** What a plot shows, and how that is put to Plotly. */
import type { Layout, LayoutAxis, PlotData } from 'plotly.js';
import type { Range } from '../arrays/reduce.js';

export type Trace = Partial<PlotData>;

export interface Axis {
  title: string;
  isLogarithmic?: boolean;
  isReversed?: boolean;
  /** What it spans before any zoom; by default, the traces. */
  extent?: Range;
}

export interface Figure {
  traces: Trace[];
  x: Axis;
  y: Axis;
  /** One unit is as long on both axes. */
  isSquare?: boolean;
  /** Said under the plot, such as that not every point is drawn. */
  note?: string;
}

/** The part of each axis that the user has zoomed to, in the data's units. */
export interface View {
  x?: Range;
  y?: Range;
}

/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
export const colours = ['#1f77c4', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9'];

export const themes = {
  light: { paper: '#ffffff', ink: '#2b3440', grid: '#e9ecf1' },
  dark: { paper: '#1e232b', ink: '#c9d1dc', grid: '#2c333e' },
};

/** Plotly reads tags and links in its texts, so a caller's text goes through this. */
export function plain(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Points, or a line through them. */
export function scatter(x: ArrayLike<number | null>, y: ArrayLike<number | null>, more: Trace = {}): Trace {
  const style = { marker: { size: x.length > 1000 ? 3 : 5 }, line: { width: 1.2 } };
  return { type: 'scatter', mode: 'markers', x: Array.from(x), y: Array.from(y), ...style, ...more };
}

export function layoutOf(figure: Figure, view: View, { paper, ink, grid }: typeof themes.light): Partial<Layout> {
  const axis = ({ title, isLogarithmic, isReversed, extent }: Axis, zoomed?: Range): Partial<LayoutAxis> => {
    const range = (zoomed ?? extent)?.map((end) => (isLogarithmic ? Math.log10(end) : end));
    return {
      title: { text: plain(title), standoff: 8 },
      type: isLogarithmic ? 'log' : 'linear',
      ...(range
        ? { range: range.sort((a, b) => (isReversed ? b - a : a - b)) }
        : { autorange: isReversed ? 'reversed' : true }),
      ...(figure.isSquare && { constrain: 'domain' }),
      automargin: true,
      // Dates are long numbers, which are not to be shortened.
      ...(isLogarithmic ? { exponentformat: 'power' } : { tickformat: '.10~g' }),
      hoverformat: '.9~g',
      gridcolor: grid,
      linecolor: ink,
      mirror: true,
      showline: true,
      ticks: 'outside',
      zeroline: false,
    };
  };
  return {
    xaxis: axis(figure.x, view.x),
    yaxis: { ...axis(figure.y, view.y), ...(figure.isSquare && { scaleanchor: 'x' }) },
    colorway: colours,
    font: { family: 'system-ui, sans-serif', size: 12, color: ink },
    hovermode: 'closest',
    legend: { orientation: 'h', x: 0, y: 1, yanchor: 'bottom', bgcolor: 'transparent' },
    margin: { l: 52, r: 12, t: 12, b: 44 },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
  };
}
