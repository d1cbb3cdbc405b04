/** How the arrays of a transform fit together, with coils and with nodes for each item. */
import { Type } from 'typebox';
import { type ArrayLayout, dataBytes, elementCount, formatShape } from './dtype.js';
import { fieldError } from './errors.js';
import { type Axis, axesBetween, axesOf, checkAxes, checkModes, type Points, pointsOf, shapeError } from './shapes.js';

export const itemFields = {
  perItem: Type.Optional(
    Type.Boolean({
      description:
        'Whether each frame or slice has nodes of its own. The first axis of the nodes, of the weights and of the data then counts them',
    }),
  ),
};

/** The nodes of a job: one set, or with `perItem` a set for each index of their first axis. */
export class NodeSets {
  /** Of one set. */
  readonly points: Points;
  /** The axis of the items, or none. */
  readonly itemAxes: number[];

  constructor({ perItem }: { perItem?: boolean }, nodes: ArrayLayout) {
    this.itemAxes = perItem ? nodes.shape.slice(0, 1) : [];
    if (perItem && (nodes.shape.length < 2 || nodes.shape[0] === 0))
      throw shapeError('nodes', '(items, M) or (items, …, d) with `perItem`, and at least one item', nodes);
    this.points = pointsOf('nodes', nodes, this.itemAxes.length);
  }

  /** Checks that an input starts with the items and ends with these axes, and returns all its axes before those. */
  batchOf(input: string, array: ArrayLayout, last: Axis[]): number[] {
    return [...this.itemAxes, ...axesBetween(input, array, this.items, last)];
  }

  get items(): Axis[] {
    return axesOf(this.itemAxes, 'the items of inputs.nodes');
  }

  get axes(): Axis[] {
    return axesOf(this.points.axes, 'inputs.nodes');
  }
}

interface EncodingArrays {
  nodes: ArrayLayout;
  coefficients?: ArrayLayout;
  weights?: ArrayLayout | undefined;
  sensitivities?: ArrayLayout | undefined;
}

/** The operator from images to samples. Making one checks its arrays against each other. */
export class Encoding {
  readonly nodes: NodeSets;
  readonly modes: number[];
  /** The axis that the coils add to the samples, or none. */
  readonly coilAxes: number[] = [];

  constructor(spec: { modes?: number[]; perItem?: boolean }, arrays: EncodingArrays) {
    const { weights, sensitivities } = arrays;
    this.nodes = new NodeSets(spec, arrays.nodes);
    this.modes = spec.modes ?? this.#modesOf(arrays);
    checkModes(this.modes, this.nodes.points);
    if (weights) checkAxes('weights', weights, [...this.nodes.items, ...this.nodes.axes]);
    if (!sensitivities) return;
    const hasItems = spec.perItem && sensitivities.shape.length > this.modes.length + 1;
    this.coilAxes = axesBetween('sensitivities', sensitivities, hasItems ? this.nodes.items : [], this.#imageAxes);
    if (this.coilAxes.length !== 1)
      throw shapeError('sensitivities', `one axis of coils before ${formatShape(this.modes)}`, sensitivities);
  }

  #modesOf({ coefficients, sensitivities }: EncodingArrays): number[] {
    const [input, array] = coefficients ? ['coefficients', coefficients] : ['sensitivities', sensitivities];
    if (!array) throw fieldError('invalid_spec', 'modes', 'is required, unless there are sensitivities');
    const { dimensions } = this.nodes.points;
    const modes = array.shape.slice(-dimensions);
    if (modes.length === dimensions && !modes.includes(0)) return modes;
    throw shapeError(input, `${dimensions} non-empty last axes, one for each column of inputs.nodes`, array);
  }

  get #imageAxes(): Axis[] {
    return axesOf(this.modes, 'modes');
  }

  get coils(): number {
    return elementCount(this.coilAxes);
  }

  /** Returns the axes before an image's. */
  batchOfImages(input: string, array: ArrayLayout): number[] {
    return this.nodes.batchOf(input, array, this.#imageAxes);
  }

  /** Returns the axes before the coils' and the nodes'. */
  batchOfSamples(array: ArrayLayout): number[] {
    const coils = axesOf(this.coilAxes, 'the coils of inputs.sensitivities');
    return this.nodes.batchOf('samples', array, [...coils, ...this.nodes.axes]);
  }

  /** Checks that an input has one image for each of the batch. */
  checkImages(input: string, array: ArrayLayout | undefined, batch: number[]): void {
    if (array) checkAxes(input, array, [...axesOf(batch, 'the batch of inputs.samples'), ...this.#imageAxes]);
  }

  /** The points that one transform of one image touches, over all coils. */
  get weight(): number {
    return this.coils * (this.nodes.points.count + elementCount(this.modes));
  }

  /** One set of maps, and so many images. */
  leastMemory(descr: string, images: number): { field: string; bytes: number } {
    return { field: 'modes', bytes: dataBytes({ descr, shape: [images + (this.coilAxes[0] ?? 0), ...this.modes] }) };
  }
}

export const encodingInputs = {
  weights: { optional: true },
  sensitivities: { optional: true, complex: true },
} as const;
