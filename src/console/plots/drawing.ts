/** Everything that calls Plotly. It is large, so this module is loaded when the first plot is due. */
import type { PlotlyHTMLElement } from 'plotly.js';
import Plotly from 'plotly.js-cartesian-dist-min';
import type { Range } from '../arrays/reduce.js';
import { type Figure, layoutOf, themes, type View } from './figure.js';

export interface Listeners {
  onView: (view: View) => void;
  onPoint: (x: number) => void;
}

const darkScheme = matchMedia('(prefers-color-scheme: dark)');

/** A plot in an element of the page. */
export class Drawing {
  readonly #element: PlotlyHTMLElement;
  readonly #listeners: Listeners;
  readonly #resizing = new ResizeObserver(() => this.#resize());
  #revision = 0;
  #shown?: { figure: Figure; view: View };

  constructor(element: HTMLElement, listeners: Listeners) {
    this.#element = element as PlotlyHTMLElement;
    this.#listeners = listeners;
    this.#resizing.observe(element);
    darkScheme.addEventListener('change', this.#draw);
  }

  show(figure: Figure, view: View): void {
    const isFirst = !this.#shown;
    this.#shown = { figure, view };
    this.#draw();
    if (!isFirst) return;
    this.#element.on('plotly_relayout', (changes) => {
      // An empty one follows a double click.
      if (Object.keys(changes).length > 0) this.#listeners.onView(this.#viewAfter((range) => range));
    });
    this.#element.on('plotly_doubleclick', () => this.#listeners.onView({}));
    this.#element.on('plotly_click', ({ points }) => this.#listeners.onPoint(Number(points[0].x)));
  }

  /** Scales the view about its middle, and moves it by shares of its size. A graph's height fits its data by itself. */
  move({ scale = 1, right = 0, up = 0 }): void {
    const view = this.#viewAfter(([from, to], axis) => {
      const middle = (from + to) / 2 + (to - from) * (axis === 'x' ? right : up);
      return [middle - ((to - from) * scale) / 2, middle + ((to - from) * scale) / 2];
    });
    this.#listeners.onView(this.#shown?.figure.isSquare || up ? view : { x: view.x, y: this.#shown?.view.y });
  }

  /** Saves what is in view, on white. */
  async save(filename: string, format: 'png' | 'svg'): Promise<void> {
    if (!this.#shown) return;
    const { figure, view } = this.#shown;
    const size = figure.isSquare ? { width: 760, height: 660 } : { width: 900, height: 450 };
    const options = { filename, format, ...size, scale: format === 'png' ? 2 : 1 };
    await Plotly.downloadImage({ data: figure.traces, layout: layoutOf(figure, view, themes.light) }, options);
  }

  close(): void {
    this.#resizing.disconnect();
    darkScheme.removeEventListener('change', this.#draw);
    Plotly.purge(this.#element);
  }

  #resize(): void {
    const { layout, clientWidth, clientHeight } = this.#element;
    if (this.#shown && (layout.width !== clientWidth || layout.height !== clientHeight)) this.#draw();
  }

  readonly #draw = (): void => {
    const { clientWidth: width, clientHeight: height } = this.#element;
    if (!this.#shown) return;
    const { figure, view } = this.#shown;
    const theme = darkScheme.matches ? themes.dark : themes.light;
    // Without a new revision, Plotly would keep the picture but forget the ranges that it chose for the axes.
    const layout = { ...layoutOf(figure, view, theme), width, height, datarevision: ++this.#revision };
    void Plotly.react(this.#element, figure.traces, layout, {
      displayModeBar: false,
      doubleClick: false,
      showTips: false,
    });
  };

  /** `change` gets each axis as Plotly has it, which for a logarithmic one is in powers of ten. */
  #viewAfter(change: (range: Range, axis: 'x' | 'y') => Range): View {
    const rangeOf = (axis: 'x' | 'y'): Range => {
      const { range, type } = this.#element.layout[`${axis}axis`];
      return change(range as Range, axis).map((end) => (type === 'log' ? 10 ** end : end)) as Range;
    };
    return { x: rangeOf('x'), y: rangeOf('y') };
  }
}
