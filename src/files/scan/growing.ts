type Numbers = Float64Array | Float32Array | Uint32Array | Uint16Array;

/** A list of doubles whose length is not known beforehand. */
export class Growing {
  length = 0;
  #items = new Float64Array(2 ** 10);

  push(value: number): void {
    if (this.length === this.#items.length) {
      const larger = new Float64Array(4 * this.length);
      larger.set(this.#items);
      this.#items = larger;
    }
    this.#items[this.length++] = value;
  }

  as<List extends Numbers>(type: new (items: ArrayLike<number>) => List): List {
    return new type(this.#items.subarray(0, this.length));
  }
}
