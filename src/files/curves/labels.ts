/** Numbers the ids or the bands of a table, in the order in which they first come. */
export class Labels {
  readonly names: string[] = [];
  readonly #codes = new Map<string, number>();
  #lastName: string | undefined;
  #lastCode = 0;

  codeOf(name: string): number {
    if (name === this.#lastName) return this.#lastCode;
    let code = this.#codes.get(name);
    if (code === undefined) {
      code = this.names.push(name) - 1;
      this.#codes.set(name, code);
    }
    this.#lastName = name;
    this.#lastCode = code;
    return code;
  }
}
