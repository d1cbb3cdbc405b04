/** A list of doubles whose length is not known beforehand. */
export class Growing {
  length = 0;
  #items: Float64Array<ArrayBuffer>;

  constructor(expected = 0) {
    this.#items = new Float64Array(Math.max(expected, 2 ** 10));
  }

  push(value: number): void {
    if (this.length === this.#items.length) this.#grow();
    this.#items[this.length++] = value;
  }

  #grow(): void {
    const larger = new Float64Array(4 * this.length);
    larger.set(this.#items);
    this.#items = larger;
  }

  /** Valid until the next `push`. */
  get view(): Float64Array<ArrayBuffer> {
    return this.#items.subarray(0, this.length);
  }

  /** It is copied only if that frees much memory. */
  get items(): Float64Array<ArrayBuffer> {
    return this.length < 0.75 * this.#items.length ? this.view.slice() : this.view;
  }
}
