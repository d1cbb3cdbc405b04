/** The whole objective of `inverse` for one image, from matrices, and its minimum by ADMM. */
import { addMultiple, type DenseProblem, eliminate, type Row, weightedRows, zeros } from './dense.js';
import type { Values } from './problems.js';

export interface PenalizedProblem extends DenseProblem {
  prior?: Values;
  penalty?: { kind: 'wavelet' | 'tv'; weight: number };
}

/** A real linear function of an image, as pairs of a cell and its factor. R sums the 2-norms of groups of these. */
type Functional = Map<number, number>;

/** Daubechies' table, for four vanishing moments. */
const low = [
  0.230377813308896, 0.714846570552916, 0.630880767929859, -0.02798376941686, -0.187034811719093, 0.030841381835561,
  0.032883011666885, -0.010597401785069,
];
const high = low.map((_, tap) => (-1) ** tap * low[7 - tap]);

function combined(parts: [Functional, number][]): Functional {
  const sum: Functional = new Map();
  for (const [functional, factor] of parts)
    for (const [cell, value] of functional) sum.set(cell, (sum.get(cell) ?? 0) + factor * value);
  return sum;
}

function placesIn(shape: number[]): number[][] {
  return shape.reduce<number[][]>(
    (places, length) => places.flatMap((place) => Array.from({ length }, (_, index) => [...place, index])),
    [[]],
  );
}

type Image = (place: number[]) => Functional;
const along = (place: number[], axis: number, index: number) => place.map((old, at) => (at === axis ? index : old));

function tabulated(shape: number[], image: Image): Image {
  const table = new Map(placesIn(shape).map((place) => [place.join(), image(place)]));
  return (place) => table.get(place.join())!;
}

function details(shape: number[], given: Image): Functional[][] {
  const halves = shape.map((length) => (length >= 14 ? length >> 1 : 0));
  if (!halves.some(Boolean)) return [];
  const image = halves.reduce<Image>(
    (before, half, axis) =>
      tabulated(shape, (place) => {
        if (place[axis] >= 2 * half) return before(place);
        const cell = (tap: number) => (2 * (place[axis] % half) + tap - 3 + 2 * half) % (2 * half);
        return combined(
          (place[axis] < half ? low : high).map((value, tap) => [before(along(place, axis, cell(tap))), value]),
        );
      }),
    given,
  );
  const own = placesIn(shape).filter((place) =>
    halves.some((half, axis) => place[axis] >= half && place[axis] < 2 * half),
  );
  return [
    ...own.map((place) => [image(place)]),
    ...details(
      halves.map((half, axis) => half || shape[axis]),
      image,
    ),
  ];
}

function groupsOf({ modes, modeOrder, penalty }: PenalizedProblem): Functional[][] {
  const stored = (index: number, length: number) =>
    modeOrder === 'fft' ? (index + ((length + 1) >> 1)) % length : index;
  const image: Image = (place) =>
    new Map([[place.reduce((cell, index, axis) => cell * modes[axis] + stored(index, modes[axis]), 0), 1]]);
  if (penalty?.kind === 'wavelet') return details(modes, image);
  const difference = (place: number[], axis: number) =>
    combined([
      [image(along(place, axis, (place[axis] + 1) % modes[axis])), 1],
      [image(place), -1],
    ]);
  return placesIn(modes).map((place) => modes.map((_, axis) => difference(place, axis)));
}

function applied(functional: Functional, { real, imag }: Row): [number, number] {
  let [re, im] = [0, 0];
  for (const [cell, factor] of functional) {
    re += factor * real[cell];
    im += factor * imag[cell];
  }
  return [re, im];
}

export function denseObjective(problem: PenalizedProblem, { real, imag }: Values): number {
  const { regularization = 0, prior, penalty } = problem;
  const image = { real, imag: imag! };
  let total = 0;
  for (const row of weightedRows(problem)) {
    let [re, im] = [-row.real.at(-1)!, -row.imag.at(-1)!];
    real.forEach((value, cell) => {
      re += row.real[cell] * value - row.imag[cell] * image.imag[cell];
      im += row.real[cell] * image.imag[cell] + row.imag[cell] * value;
    });
    total += (re * re + im * im) / 2;
  }
  real.forEach((value, cell) => {
    total +=
      (regularization *
        Math.hypot(value - (prior?.real[cell] ?? 0), image.imag[cell] - (prior?.imag?.[cell] ?? 0)) ** 2) /
      2;
  });
  for (const group of groupsOf(problem))
    total += (penalty?.weight ?? 0) * Math.hypot(...group.flatMap((functional) => applied(functional, image)));
  return total;
}

/** `stiffness` is ADMM's ρ, which changes how soon it gets there and not where. */
export function denseMinimum(problem: PenalizedProblem, stiffness: number, steps: number): Values {
  const { modes, regularization = 0, prior, penalty } = problem;
  const cells = modes.reduce((a, b) => a * b);
  const groups = groupsOf(problem);
  const rows = weightedRows(problem);
  // [AᴴWA + λI + ρKᵀK | AᴴWf + λ prior | I], which elimination turns into a solution and the inverse.
  const matrix = Array.from({ length: cells }, (_, cell) => {
    const left = zeros(cells + 1);
    for (const row of rows) addMultiple(left, row.real[cell], -row.imag[cell], row);
    left.real[cell] += regularization;
    left.real[cells] += regularization * (prior?.real[cell] ?? 0);
    left.imag[cells] += regularization * (prior?.imag?.[cell] ?? 0);
    const whole = zeros(2 * cells + 1);
    addMultiple(whole, 1, 0, left);
    whole.real[cells + 1 + cell] = 1;
    return whole;
  });
  for (const functional of groups.flat())
    for (const [row, one] of functional)
      for (const [column, other] of functional) matrix[row].real[column] += stiffness * one * other;
  eliminate(matrix);
  const column = (at: number) => ({
    real: Float64Array.from(matrix, ({ real }) => real[at]),
    imag: Float64Array.from(matrix, ({ imag }) => imag[at]),
  });
  const [base, ...inverse] = Array.from({ length: cells + 1 }, (_, at) => column(cells + at));

  const duals = groups.map((group) => new Float64Array(2 * group.length));
  let image = base;
  for (let step = 0; step < steps; step++) {
    const pull = zeros(cells);
    for (const [index, group] of groups.entries()) {
      const sum = group
        .flatMap((functional) => applied(functional, image))
        .map((value, at) => value + duals[index][at]);
      const kept = Math.max(0, 1 - (penalty?.weight ?? 0) / stiffness / (Math.hypot(...sum) || 1));
      duals[index].set(sum.map((value) => (1 - kept) * value));
      for (const [at, functional] of group.entries()) {
        for (const [cell, factor] of functional) {
          pull.real[cell] += stiffness * factor * (2 * kept - 1) * sum[2 * at];
          pull.imag[cell] += stiffness * factor * (2 * kept - 1) * sum[2 * at + 1];
        }
      }
    }
    image = { real: base.real.slice(), imag: base.imag.slice() };
    for (const [cell, each] of inverse.entries()) addMultiple(image, pull.real[cell], pull.imag[cell], each);
  }
  return { shape: modes, ...image };
}
