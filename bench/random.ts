/** Seeded random numbers (Doty-Humphrey's sfc32), fast enough to fill gigabytes. */
export class Random {
  private readonly state: Int32Array;
  private spareNormal = Number.NaN;

  /** Streams of one seed are independent, so that threads can fill parts of one array. */
  constructor(seed: number, stream = 0) {
    this.state = Int32Array.of(0x9e3779b9, seed, stream, 1);
    for (let round = 0; round < 20; round++) this.bits();
  }

  private bits(): number {
    const { state } = this;
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return result;
  }

  /** In [0, 1), with all 53 bits. */
  uniform(): number {
    return ((this.bits() >>> 5) * 67108864 + (this.bits() >>> 6)) / 9007199254740992;
  }

  /** A standard Gaussian, by the polar method. */
  normal(): number {
    const spare = this.spareNormal;
    this.spareNormal = Number.NaN;
    if (!Number.isNaN(spare)) return spare;
    for (;;) {
      const x = (this.bits() + 0.5) / 2147483648;
      const y = (this.bits() + 0.5) / 2147483648;
      const square = x * x + y * y;
      if (square >= 1) continue;
      const scale = Math.sqrt((-2 * Math.log(square)) / square);
      this.spareNormal = y * scale;
      return x * scale;
    }
  }

  /** From 0 to `count` - 1. */
  below(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  logUniform(least: number, most: number): number {
    return least * (most / least) ** this.uniform();
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }
}
