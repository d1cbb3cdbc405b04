/** The problems that are timed: read from a file, shrunk, or drawn at random. */
import { readFileSync } from 'node:fs';
import Type, { type Static } from 'typebox';
import Value from 'typebox/value';
import { elementCount } from '../src/spec/dtype.js';
import { type Layout, layouts } from './layouts.js';
import { Random } from './random.js';

const layoutNames = Object.keys(layouts) as Layout[];
const count = Type.Integer({ minimum: 1 });
const caseSchema = Type.Object(
  {
    name: Type.String(),
    modes: Type.Array(count, { minItems: 1, maxItems: 3 }),
    nodes: count,
    layout: Type.Enum(layoutNames),
    precision: Type.Enum(['single', 'double']),
    tolerance: Type.Number({ exclusiveMinimum: 0 }),
    batch: count,
  },
  { additionalProperties: false },
);

export type Case = Omit<Static<typeof caseSchema>, 'layout'> & { layout: Layout };
export type Operation = 'forward' | 'adjoint';

export function readCases(path: string): Case[] {
  const cases: unknown = JSON.parse(readFileSync(path, 'utf8'));
  const [fault] = Value.Errors(Type.Array(caseSchema), cases);
  if (fault) throw new Error(`${path}: ${fault.instancePath || 'the file'} ${fault.message}`);
  return cases as Case[];
}

/** The same problem with this many times fewer nodes and modes. */
export function shrink(problem: Case, factor: number): Case {
  if (factor === 1) return problem;
  const perAxis = factor ** (1 / problem.modes.length);
  const modes = problem.modes.map((length) => Math.max(2, 2 * Math.round(length / perAxis / 2)));
  return { ...problem, modes, nodes: Math.ceil(problem.nodes / factor) };
}

/** Sides that differ by up to four times and are odd as often as even, with about this product. */
function randomModes(total: number, dimensions: number, random: Random): number[] {
  const sides = Array.from({ length: dimensions }, () => random.logUniform(1, 4));
  const scale = (total / elementCount(sides)) ** (1 / dimensions);
  return sides.map((side) => Math.max(2, Math.round(side * scale)));
}

function randomCase(number: number, random: Random): Case {
  const dimensions = 1 + random.below(3);
  const digits = 2 + random.below(12);
  const precision = digits <= 5 && random.below(4) > 0 ? 'single' : 'double';
  const batch = random.below(2) === 0 ? 1 : Math.round(random.logUniform(2, 256));
  const layout = random.pick(layoutNames);
  const nodesPerMode = random.logUniform(1e-4, 30);
  // The larger of the input and the output spans the sizes of bench/cases.json, but for its one small case.
  const largest = random.logUniform(1e6, 3e7) / batch;
  const modes = randomModes(largest / Math.max(1, nodesPerMode), dimensions, random);
  const nodes = Math.ceil(nodesPerMode * elementCount(modes));
  const name = `${number}:${modes.join('x')}-m${nodes}-b${batch}-${layout}-${precision === 'single' ? 'f32' : 'f64'}-1e-${digits}`;
  return { name, modes, nodes, layout, precision, tolerance: Number(`1e-${digits}`), batch };
}

export function randomCases(total: number, seed: number): Case[] {
  const random = new Random(seed);
  return Array.from({ length: total }, (_, index) => randomCase(index + 1, random));
}
