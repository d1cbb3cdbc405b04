/** Which figures are measured on which problems. */
import { join } from 'node:path';
import { projectRoot } from '../../src/setup/paths.js';
import { type Case, type Operation, readCases, shrink } from '../cases.js';
import type { Options } from '../options.js';
import { librarySuite } from '../suites.js';
import type { FigureName } from './results.js';

export interface CallTask {
  problem: Case;
  operation: Operation;
  figures: FigureName[];
}

interface Scope {
  /** Matches "name operation". Without it, the figure is measured on every problem. */
  on?: RegExp;
  /** The figure that it is compared with. */
  needs?: FigureName;
  cpuOnly?: boolean;
}

const scopes: Record<FigureName, Scope> = {
  auto: {},
  streams: {},
  relay: {},
  'drop-in': { cpuOnly: true },
  proxy: { on: /^(mri-64|mri-8-coils|mri-16-coils|cryo-em-256) /, needs: 'relay' },
  typescript: { on: /^(mri-64|mri-8-coils|mri-16-coils|cryo-em-256) /, needs: 'auto' },
  crowd: { on: /^(mri-64|mri-16-coils) adjoint/ },
  'link-1g': { on: /^mri-8-coils / },
  'link-10g': { on: /^mri-16-coils / },
};

export function callTasks({ suite, filter, backend, serviceShrink }: Options): CallTask[] {
  if (!suite?.includes('calls')) return [];
  const cases = readCases(join(projectRoot, 'bench/calls/problems.json'));
  return librarySuite('', cases).contests.flatMap(({ problem, operation }) => {
    const name = `${problem.name} ${operation}`;
    const figures = (Object.keys(scopes) as FigureName[]).flatMap((figure) => {
      const { on, needs, cpuOnly } = scopes[figure];
      const applies = (on?.test(name) ?? true) && (backend === 'cpu' || !cpuOnly);
      return applies && (filter?.test(`${figure} ${name}`) ?? true) ? [needs ?? figure, figure] : [];
    });
    return figures.length > 0
      ? { problem: shrink(problem, serviceShrink), operation, figures: [...new Set(figures)] }
      : [];
  });
}
