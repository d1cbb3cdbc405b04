import { Canvas } from './canvas.js';

const mostCells = 1024;
const leastPixels = 512;

/** A grey picture of magnitudes, from black at 0. Past 1024 a side, a pixel shows the largest of its block. */
export class Image {
  readonly #block: number;
  readonly #width: number;
  readonly #cells: Float64Array;

  constructor(rows: number, columns: number) {
    this.#block = Math.ceil(Math.max(rows, columns) / mostCells);
    this.#width = Math.ceil(columns / this.#block);
    this.#cells = new Float64Array(this.#width * Math.ceil(rows / this.#block));
  }

  set(row: number, column: number, magnitude: number): void {
    const cell = Math.floor(row / this.#block) * this.#width + Math.floor(column / this.#block);
    if (magnitude > this.#cells[cell]) this.#cells[cell] = magnitude;
  }

  draw(): Canvas {
    const [width, height] = [this.#width, this.#cells.length / this.#width];
    const zoom = Math.ceil(leastPixels / Math.max(width, height));
    const canvas = new Canvas(width * zoom, height * zoom);
    const brightest = this.#cells.reduce((most, value) => Math.max(most, value)) || 1;
    this.#cells.forEach((value, cell) => {
      const grey = Math.round((255 * value) / brightest);
      canvas.fill((cell % width) * zoom, Math.floor(cell / width) * zoom, zoom, zoom, [grey, grey, grey]);
    });
    return canvas;
  }
}
