/** The normal equations of `inverse`, written out as a matrix and solved by elimination. */
import type { Values } from './problems.js';

export interface DenseProblem {
  modes: number[];
  nodes: Values;
  samples: Values;
  weights?: Values;
  sensitivities?: Values;
  regularization?: number;
  sign?: number;
  modeOrder?: string;
}

export interface Row {
  real: Float64Array;
  imag: Float64Array;
}

export const zeros = (length: number): Row => ({ real: new Float64Array(length), imag: new Float64Array(length) });

/** target += (re + i·im) · source */
export function addMultiple(target: Row, re: number, im: number, { real, imag }: Row) {
  for (let at = 0; at < real.length; at++) {
    target.real[at] += re * real[at] - im * imag[at];
    target.imag[at] += re * imag[at] + im * real[at];
  }
}

/** The rows of √W·A, each followed by its √W·f of every batch item. */
export function weightedRows({
  modes,
  nodes,
  samples,
  weights,
  sensitivities,
  sign = -1,
  modeOrder,
}: DenseProblem): Row[] {
  const cells = modes.reduce((a, b) => a * b);
  const count = nodes.real.length / modes.length;
  const length = count * (sensitivities?.shape[0] ?? 1);
  const batch = samples.real.length / length;
  return Array.from({ length }, (_, index) => {
    const [coil, node] = [Math.floor(index / count), index % count];
    const root = Math.sqrt(weights?.real[node] ?? 1);
    const row = zeros(cells + batch);
    for (let cell = 0; cell < cells; cell++) {
      let angle = 0;
      for (let axis = modes.length - 1, rest = cell; axis >= 0; rest = Math.floor(rest / modes[axis--])) {
        const half = modes[axis] >> 1;
        const frequency = ((rest + (modeOrder === 'fft' ? half : 0)) % modes[axis]) - half;
        angle += sign * 2 * Math.PI * frequency * nodes.real[node * modes.length + axis];
      }
      const [re, im] = [sensitivities?.real[coil * cells + cell] ?? 1, sensitivities?.imag?.[coil * cells + cell] ?? 0];
      row.real[cell] = root * (re * Math.cos(angle) - im * Math.sin(angle));
      row.imag[cell] = root * (re * Math.sin(angle) + im * Math.cos(angle));
    }
    for (let item = 0; item < batch; item++) {
      row.real[cells + item] = root * samples.real[item * length + index];
      row.imag[cells + item] = root * samples.imag![item * length + index];
    }
    return row;
  });
}

/** Gauss–Jordan on a positive definite matrix with its right sides appended. It leaves the solutions there. */
export function eliminate(matrix: Row[]) {
  matrix.forEach((row, pivot) => {
    const diagonal = row.real[pivot];
    for (const part of [row.real, row.imag]) part.set(part.map((value) => value / diagonal));
    for (const other of matrix) if (other !== row) addMultiple(other, -other.real[pivot], -other.imag[pivot], row);
  });
}

/** With fewer equations than unknowns, the solution of least norm: Aᴴ(AAᴴ + λI)⁻¹f. */
function throughSamples(rows: Row[], cells: number, batch: number, regularization: number): Row[] {
  const matrix = rows.map((row, index) => {
    const entries = zeros(rows.length + batch);
    rows.forEach((other, column) => {
      for (let cell = 0; cell < cells; cell++) {
        entries.real[column] += row.real[cell] * other.real[cell] + row.imag[cell] * other.imag[cell];
        entries.imag[column] += row.imag[cell] * other.real[cell] - row.real[cell] * other.imag[cell];
      }
    });
    entries.real[index] += regularization;
    entries.real.set(row.real.subarray(cells), rows.length);
    entries.imag.set(row.imag.subarray(cells), rows.length);
    return entries;
  });
  eliminate(matrix);
  return Array.from({ length: cells }, (_, cell) => {
    const solution = zeros(batch);
    rows.forEach((row, index) => {
      const { real, imag } = matrix[index];
      addMultiple(solution, row.real[cell], -row.imag[cell], { real: real.slice(-batch), imag: imag.slice(-batch) });
    });
    return solution;
  });
}

function throughModes(rows: Row[], cells: number, batch: number, regularization: number): Row[] {
  const matrix = Array.from({ length: cells }, (_, cell) => {
    const entries = zeros(cells + batch);
    entries.real[cell] = regularization;
    for (const row of rows) addMultiple(entries, row.real[cell], -row.imag[cell], row);
    return entries;
  });
  eliminate(matrix);
  return matrix.map(({ real, imag }) => ({ real: real.slice(cells), imag: imag.slice(cells) }));
}

export function denseSolve(problem: DenseProblem): Values {
  const rows = weightedRows(problem);
  const cells = problem.modes.reduce((a, b) => a * b);
  const batch = rows[0].real.length - cells;
  const byCell = (rows.length < cells ? throughSamples : throughModes)(rows, cells, batch, problem.regularization ?? 0);
  const part = (name: keyof Row) =>
    new Float64Array(batch * cells).map((_, at) => byCell[at % cells][name][Math.floor(at / cells)]);
  return { shape: [batch, ...problem.modes], real: part('real'), imag: part('imag') };
}
