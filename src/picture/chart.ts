import { Canvas, type Colour, characterWidth, textHeight } from './canvas.js';

export interface Axis {
  label: string;
  from: number;
  to: number;
}

const margin = { left: 120, right: 50, top: 40, bottom: 64 };
const area = { width: 830, height: 396 };
const colours = { ink: [60, 66, 76], grid: [228, 231, 236], line: [31, 98, 196], flag: [200, 70, 20] } satisfies Record<
  string,
  Colour
>;

/** Round values within an axis, about `count` of them. */
function ticksOf({ from, to }: Axis, count: number): number[] {
  const rough = (to - from) / count;
  const step =
    [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough) ?? rough;
  const first = Math.ceil(from / step);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step).filter(
    (tick) => tick <= to + step / 1e6,
  );
}

function formatTick(value: number): string {
  const round = Number(value.toPrecision(14));
  return round !== 0 && (Math.abs(round) >= 1e6 || Math.abs(round) < 1e-3) ? round.toExponential() : String(round);
}

/** As many ticks as leave room for their labels, which are long on a narrow axis far from 0. */
function horizontalTicks(axis: Axis): number[] {
  const ticks = ticksOf(axis, 7);
  const longest = Math.max(0, ...ticks.map((tick) => formatTick(tick).length));
  return ticksOf(axis, Math.min(7, Math.floor(area.width / ((longest + 1) * characterWidth))));
}

function widened(axis: Axis): Axis {
  return axis.to > axis.from ? axis : { ...axis, to: axis.from + (Math.abs(axis.from) || 1) };
}

/** A line chart of any number of points. Each pixel column keeps its extremes, so no narrow peak is lost. */
export class Chart {
  readonly #x: Axis;
  readonly #lows = new Float64Array(area.width).fill(Number.POSITIVE_INFINITY);
  readonly #highs = new Float64Array(area.width).fill(Number.NEGATIVE_INFINITY);
  readonly #flags: { column: number; value: number; text: string }[] = [];
  #last: { column: number; value: number } | undefined;

  constructor(x: Axis) {
    this.#x = widened(x);
  }

  #columnOf(x: number): number {
    return Math.round(((x - this.#x.from) / (this.#x.to - this.#x.from)) * (area.width - 1));
  }

  #mark(column: number, value: number): void {
    if (value < this.#lows[column]) this.#lows[column] = value;
    if (value > this.#highs[column]) this.#highs[column] = value;
  }

  /** Continues the line, from left to right. */
  lineTo(x: number, value: number): void {
    if (!Number.isFinite(value)) return;
    const column = this.#columnOf(x);
    const last = this.#last ?? { column, value };
    for (let edge = last.column; edge < column; edge++) {
      const between = last.value + ((value - last.value) * (edge + 0.5 - last.column)) / (column - last.column);
      this.#mark(edge, between);
      this.#mark(edge + 1, between);
    }
    this.#mark(column, value);
    last.column = column;
    last.value = value;
    this.#last = last;
  }

  stem(x: number, value: number): void {
    for (const end of [0, value]) this.#mark(this.#columnOf(x), end);
  }

  /** Marks a point, with a few words beside it. */
  flag(x: number, value: number, text: string): void {
    this.#flags.push({ column: this.#columnOf(x), value, text });
  }

  /** With `logarithmic`, the values are powers of ten. */
  draw(label: string, logarithmic = false): Canvas {
    const canvas = new Canvas(margin.left + area.width + margin.right, margin.top + area.height + margin.bottom);
    const [low, high] = [Math.min(0, ...this.#lows), Math.max(0, ...this.#highs)];
    const y = widened({ label, from: logarithmic ? Math.floor(low) : low, to: high * 1.05 });
    const bottom = margin.top + area.height;
    const rowOf = (value: number): number => Math.round(bottom - ((value - y.from) / (y.to - y.from)) * area.height);

    for (const tick of ticksOf(y, 6).filter((each) => !logarithmic || Number.isInteger(each))) {
      canvas.fill(margin.left, rowOf(tick), area.width, 1, colours.grid);
      const text = formatTick(logarithmic ? 10 ** tick : tick);
      canvas.write(text, margin.left - 8, rowOf(tick) - textHeight / 2, 1, colours.ink);
    }
    for (const tick of horizontalTicks(this.#x)) {
      const x = margin.left + this.#columnOf(tick);
      canvas.fill(x, margin.top, 1, area.height, colours.grid);
      const text = formatTick(tick);
      const middle = Math.min(x, canvas.width - (text.length * characterWidth) / 2);
      canvas.write(text, middle, bottom + 10, 0.5, colours.ink);
    }
    canvas.fill(margin.left, bottom, area.width, 1, colours.ink);
    canvas.write(label, margin.left, 12, 0, colours.ink);
    canvas.write(this.#x.label, margin.left + area.width / 2, bottom + 38, 0.5, colours.ink);
    for (const [column, value] of this.#highs.entries()) {
      if (!Number.isFinite(value)) continue;
      canvas.fill(
        margin.left + column,
        rowOf(value) - 1,
        2,
        rowOf(this.#lows[column]) - rowOf(value) + 2,
        colours.line,
      );
    }
    for (const { column, value, text } of this.#flags) {
      const [x, row] = [margin.left + column, rowOf(value)];
      const isLeft = column < area.width / 2;
      canvas.fill(x - 3, row - 4, 8, 8, colours.flag);
      canvas.write(text, x + (isLeft ? 12 : -8), row - textHeight, isLeft ? 0 : 1, colours.flag);
    }
    return canvas;
  }
}
