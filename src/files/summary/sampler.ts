/** Keeps a column's range, and a thinned sample of its values, however many come. */

const mostValues = 2000;

/** Spread evenly over [0, 1). Keeping every nth row instead would alias with rows that repeat, such as radial spokes. */
const lotOf = (row: number): number => (Math.imul(row, 0x9e3779b1) >>> 0) / 2 ** 32;

export class Sampler {
  #min = Number.POSITIVE_INFINITY;
  #max = Number.NEGATIVE_INFINITY;
  #kept: { lot: number; value: number | null }[] = [];
  #rows = 0;
  #share = 1;

  add(values: Float64Array, first = 0, stride = 1): void {
    for (let at = first; at < values.length; at += stride) {
      const value = Number.isFinite(values[at]) ? values[at] : null;
      if (value !== null && value < this.#min) this.#min = value;
      if (value !== null && value > this.#max) this.#max = value;
      const lot = lotOf(this.#rows++);
      if (lot >= this.#share || this.#kept.push({ lot, value }) <= mostValues) continue;
      this.#share /= 2;
      this.#kept = this.#kept.filter((each) => each.lot < this.#share);
    }
  }

  /** Nothing if no value was a number. */
  get sample(): { min: number; max: number; values: (number | null)[] } | undefined {
    if (this.#min > this.#max) return undefined;
    return { min: this.#min, max: this.#max, values: this.#kept.map(({ value }) => value) };
  }
}
