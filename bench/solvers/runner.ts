/** `--suite solvers`: whole problems, beside what a user would otherwise run. */
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { EngineOptions } from '../../src/spec/cunfft-options.js';
import type { Engine, EngineResult } from '../../src/workers/addon-types.js';
import { Peer } from '../peer.js';
import type { SolverTiming } from '../results.js';
import { formatSolverHeading, formatSolverRow } from '../table.js';
import type { SolverContest, Workshop } from './contest.js';
import { senseContest } from './inverse.js';
import { periodogramContests } from './periodogram.js';
import { timeServed } from './served.js';
import { type3Contest } from './type3.js';

const contests: SolverContest[] = [
  type3Contest(2),
  type3Contest(3),
  ...[0, 0.01].map((regularization) => senseContest([320, 320], 32, 503, regularization)),
  ...[0, 0.01].map((regularization) => senseContest([192, 192, 192], 8, 30_000, regularization)),
  ...periodogramContests,
];

export function solverContests(filter?: RegExp): SolverContest[] {
  return contests.filter(({ name, operation }) => filter?.test(`${name} ${operation}`) ?? true);
}

interface Setting extends Workshop {
  openEngine(options: Partial<EngineOptions>): Engine;
}

/** Each kernel's time, from a run that waits for every launch. The first run only warms up. */
async function kernelTimes(
  setting: Setting,
  run: (engine: Engine) => Promise<EngineResult>,
): Promise<Record<string, number>> {
  const engine = setting.openEngine({ DEBUG: true, PRINT_CONFIG: true });
  try {
    await run(engine);
    const times: Record<string, number> = {};
    for (const { kernel, ms = 0 } of (await run(engine)).settings.launches ?? [])
      times[kernel] = (times[kernel] ?? 0) + ms;
    return times;
  } finally {
    engine.close();
  }
}

async function timeContest(setting: Setting, contest: SolverContest, peer?: Peer): Promise<SolverTiming> {
  const { name, operation, bound } = contest;
  const { backend, threads, repeats, detail } = setting.options;
  const timing: SolverTiming = { name, bound };
  try {
    const entry = await contest.enter(setting);
    const { ours, result, errorOf, again, forRival } = entry;
    const { executeMs, peakBytes, settings, timings: steps } = ours;
    timing.ours = { executeMs, error: errorOf(result), peakBytes, settings, steps };
    timing.served = await timeServed(setting, entry);
    if (detail && backend === 'cuda') timing.kernels = await kernelTimes(setting, again);
    timing.rival = await peer?.call('solve', { operation, backend, threads, repeats, problem: forRival });
  } catch (error) {
    console.error(`${timing.served ? 'The rival' : 'Ours'} did not run ${name}: ${(error as Error).message}`);
  }
  return timing;
}

export async function* timeSolvers(setting: Setting): AsyncGenerator<SolverTiming> {
  const { filter, rival, python, detail = false } = setting.options;
  const folder = join(setting.folder, 'solvers');
  let peer: Peer | undefined;
  console.log(formatSolverHeading({ detail }));
  for (const contest of solverContests(filter)) {
    if (rival && !peer?.alive) peer = new Peer(python);
    mkdirSync(folder);
    const timing = await timeContest({ ...setting, folder }, contest, peer);
    rmSync(folder, { recursive: true });
    console.log(formatSolverRow(timing, { detail }));
    yield timing;
  }
  await peer?.stop();
}
