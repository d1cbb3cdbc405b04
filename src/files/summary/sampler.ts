/** Keeps a column's range, and evenly thinned values of it, however many come. */

const mostValues = 2000;

export class Sampler {
  #min = Number.POSITIVE_INFINITY;
  #max = Number.NEGATIVE_INFINITY;
  #values: (number | null)[] = [];
  #count = 0;
  #step = 1;

  add(values: Float64Array, first = 0, stride = 1): void {
    for (let at = first; at < values.length; at += stride) {
      const value = values[at];
      const isNumber = Number.isFinite(value);
      if (isNumber && value < this.#min) this.#min = value;
      if (isNumber && value > this.#max) this.#max = value;
      if (this.#count++ % this.#step !== 0 || this.#values.push(isNumber ? value : null) <= mostValues) continue;
      this.#values = this.#values.filter((_, index) => index % 2 === 0);
      this.#step *= 2;
    }
  }

  /** Nothing if no value was a number. */
  get sample(): { min: number; max: number; values: (number | null)[] } | undefined {
    return this.#min <= this.#max ? { min: this.#min, max: this.#max, values: this.#values } : undefined;
  }
}
