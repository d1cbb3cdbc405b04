/** A session's memories for outputs. It needs more than one only while its caller keeps results in them. */
import { maxHeldMemories, maxOutputMemories } from '../../calls/messages.js';
import { type Area, type CallMemory, type Holder, roundedSize } from './memory.js';

export class OutputAreas {
  readonly #budget: CallMemory;
  readonly #holder: Holder;
  /** The least recently used comes first. */
  #areas: Area[] = [];

  constructor(budget: CallMemory, holder: Holder) {
    this.#budget = budget;
    this.#holder = holder;
  }

  get names(): string[] {
    return this.#areas.map(({ shared }) => shared.name);
  }

  /** An area of at least `bytes`. `holding` is given by a caller who keeps results, and names the areas to leave alone. */
  take(bytes: number, holding: string[] | undefined): Area {
    const unheld = this.#areas.filter(({ shared }) => !holding?.includes(shared.name));
    // A small result that stays must not tie up a large area.
    const mayStay = holding !== undefined && holding.length < maxHeldMemories;
    const mostBytes = mayStay ? 2 * roundedSize(bytes) : Number.POSITIVE_INFINITY;
    const area =
      unheld.findLast(({ size }) => size >= bytes && size <= mostBytes) ??
      this.#add(bytes, holding && this.#areas.length < maxOutputMemories ? undefined : unheld[0]);
    this.#areas = [...this.#areas.filter((other) => other !== area), area];
    return area;
  }

  free(): void {
    for (const area of this.#areas.splice(0)) area.free();
  }

  #add(bytes: number, replaced: Area | undefined): Area {
    replaced?.free();
    this.#areas = this.#areas.filter((area) => area !== replaced);
    if (!this.#budget.hasRoomFor(bytes)) this.free();
    return this.#budget.allocate(this.#holder, bytes);
  }
}
