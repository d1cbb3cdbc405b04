/** Seeded scans with coils and frames, and their answers, put together from plain transforms of one vector. */
import { Random } from '../../bench/random.js';
import { elementCount } from '../../src/spec/dtype.js';
import type { Engine } from '../../src/workers/addon-types.js';
import { inSingle, mapValues, noise, realNoise, type Values } from './problems.js';
import { solve } from './solvers.js';

export interface ScanRecipe {
  modes: number[];
  count: number;
  /** With items, each has its own nodes and weights. */
  items?: number;
  batch?: number;
  coils?: number;
  mapsPerItem?: boolean;
  sign?: number;
  modeOrder?: string;
  seed?: number;
}

/** One index of the first `axes` axes. */
export function rowOf(values: Values, index: number, axes = 1): Values {
  const shape = values.shape.slice(axes);
  const cut = (part: Float64Array) => part.subarray(index * elementCount(shape), (index + 1) * elementCount(shape));
  return { ...values, shape, real: cut(values.real), imag: values.imag && cut(values.imag) };
}

export function joined(rows: Values[]): Values {
  const join = (part: 'real' | 'imag') => Float64Array.from(rows.flatMap((row) => [...(row[part] ?? [])]));
  return { shape: [rows.length, ...rows[0].shape], real: join('real'), imag: rows[0].imag && join('imag') };
}

/** total + map · values, or with the map's conjugate. */
function addProduct(total: Values | undefined, values: Values, map: Values | undefined, conjugate = 1): Values {
  const [re, im] = [(at: number) => map?.real[at] ?? 1, (at: number) => conjugate * (map?.imag![at] ?? 0)];
  return {
    shape: values.shape,
    real: values.real.map((value, at) => (total?.real[at] ?? 0) + re(at) * value - im(at) * values.imag![at]),
    imag: values.imag!.map((value, at) => (total?.imag![at] ?? 0) + re(at) * value + im(at) * values.real[at]),
  };
}

/** Every value is exact in single precision, so one answer serves both precisions. */
export function makeScan(recipe: ScanRecipe) {
  const { modes, count, items, batch = 1, coils, mapsPerItem, sign = -1, modeOrder = 'centered', seed = 3 } = recipe;
  const random = new Random(seed);
  const [itemAxes, coilAxes] = [items ? [items] : [], coils ? [coils] : []];
  const uniform = (shape: number[], least: number) =>
    inSingle(mapValues(realNoise(shape, random), () => least + random.uniform()));
  const arrays = {
    nodes: uniform([...itemAxes, count, modes.length], -0.5),
    weights: uniform([...itemAxes, count], 0.5),
    sensitivities: coils ? inSingle(noise([...(mapsPerItem ? itemAxes : []), coils, ...modes], random)) : undefined,
    coefficients: inSingle(noise([...itemAxes, batch, ...modes], random)),
    samples: inSingle(noise([...itemAxes, batch, ...coilAxes, count], random)),
  };
  const { nodes, weights, sensitivities, coefficients, samples } = arrays;
  const inputs = {
    forward: { nodes, sensitivities, coefficients },
    adjoint: { nodes, weights, sensitivities, samples },
    normal: { nodes, weights, sensitivities, coefficients },
  };
  const specOf = (operation: string) => ({
    operation,
    modes,
    modeOrder,
    sign: operation === 'adjoint' ? -sign : sign,
  });

  async function answer(engine: Engine, operation: keyof typeof inputs): Promise<Values> {
    const rows: Values[] = [];
    for (let image = 0; image < (items ?? 1) * batch; image++) {
      const item = Math.floor(image / batch);
      const ofItem = (values: Values) => rowOf(values, item, itemAxes.length);
      const plain = async (name: string, data: object) => {
        const spec = { ...specOf(name), precision: 'double', tolerance: 1e-13 };
        return Object.values((await solve(engine, spec, { nodes: ofItem(nodes), ...data })).outputs)[0];
      };
      let sum: Values | undefined;
      for (let coil = 0; coil < (coils ?? 1); coil++) {
        const map = sensitivities && rowOf(mapsPerItem ? ofItem(sensitivities) : sensitivities, coil);
        const product = addProduct(undefined, rowOf(coefficients, image, itemAxes.length + 1), map);
        const own =
          operation === 'adjoint'
            ? rowOf(samples, image * (coils ?? 1) + coil, samples.shape.length - 1)
            : await plain('forward', { coefficients: product });
        if (operation === 'forward') rows.push(own);
        else sum = addProduct(sum, await plain('adjoint', { samples: own, weights: ofItem(weights) }), map, -1);
      }
      if (sum) rows.push(sum);
    }
    return joined(rows);
  }

  return { arrays, inputs, answer, spec: (operation: string) => ({ ...specOf(operation), perItem: Boolean(items) }) };
}
