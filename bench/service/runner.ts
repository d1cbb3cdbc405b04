/** Runs the suites that time the service, each figure on servers of its own. */
import type { Engine } from '../../src/workers/addon-types.js';
import type { Options } from '../options.js';
import type { Reading } from '../results.js';
import { inRounds, median } from '../timing.js';
import { clientFigures } from './clients.js';
import type { Figure } from './figure.js';
import { growthFigures } from './growth.js';
import { overheadFigures } from './overhead.js';
import { Servers } from './servers.js';

const suites: Partial<Record<string, Figure[]>> = {
  service: overheadFigures,
  clients: clientFigures,
  growth: growthFigures,
};

export function serviceFigures({ suite = [], filter, backend }: Options): Figure[] {
  return suite
    .flatMap((name) => suites[name] ?? [])
    .filter(({ name, gpuOnly }) => (backend === 'cuda' || !gpuOnly) && (filter?.test(name) ?? true));
}

export async function* timeService(engine: Engine, options: Options, folder: string): AsyncGenerator<Reading> {
  for (const figure of serviceFigures(options)) {
    const servers = new Servers(folder);
    try {
      const rounds = await inRounds(options.repeats, await figure.prepare({ servers, engine, options }));
      for (const [index, reading] of rounds[0].entries()) {
        const medianOf = (side: 'ours' | 'baseline'): number => median(rounds.map((round) => round[index][side]));
        yield { ...reading, ours: medianOf('ours'), baseline: medianOf('baseline') };
      }
    } finally {
      await servers.stop();
    }
  }
}
