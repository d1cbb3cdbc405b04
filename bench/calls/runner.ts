/** `--suite calls`: what a plan's caller gets, one side at a time so that none disturbs another. */
import { isDeepStrictEqual } from 'node:util';
import type { Scratch } from '../data.js';
import type { Options } from '../options.js';
import type { Caller, Library, Load } from './caller.js';
import { callTasks } from './figures.js';
import { NoLinkError } from './link.js';
import { type CallRun, type CallTiming, type RivalName, rivalNames, type Side } from './results.js';
import { Stage } from './stage.js';
import { formatCallHeading, formatCallRow, formatVerdicts } from './table.js';
import { judge } from './targets.js';

/** An exact sum takes a pass over the input for each output. */
const mostCheckedOutputs = 128;
/** A figure that fails this often in a row is given up, since each failure may be a long wait. */
const mostFailures = 3;

async function startRivals(caller: Caller, options: Options): Promise<Map<RivalName, Library>> {
  const found = new Map<RivalName, Library>();
  if (!options.rival || options.rivalFrom) return found;
  for (const library of options.backend === 'cuda' ? rivalNames : (['finufft'] as const)) {
    try {
      found.set(library, await caller.prepare('start_rival', { library, threads: options.threads }));
    } catch (error) {
      console.error(`${library} does not run with ${options.python}: ${(error as Error).message}`);
    }
  }
  return found;
}

function recordedRivals({ problem, operation }: CallTiming, earlier?: CallRun): CallTiming['sides'] {
  const same = earlier?.timings.find(
    (each) => each.operation === operation && isDeepStrictEqual(each.problem, problem),
  );
  return Object.fromEntries(rivalNames.flatMap((name) => (same?.sides[name] ? [[name, same.sides[name]]] : [])));
}

/** Turns a failure into a side, so that it costs no other figure. */
function sideMaker(): (name: string, measure: () => Promise<Side>) => Promise<Side> {
  const failures: Record<string, number> = {};
  return async (name, measure) => {
    if (failures[name] >= mostFailures) return { failure: `given up after ${mostFailures} failures` };
    try {
      const side = await measure();
      failures[name] = 0;
      return side;
    } catch (error) {
      if (error instanceof NoLinkError) return { notRun: error.message };
      failures[name] = (failures[name] ?? 0) + 1;
      return { failure: (error as Error).message };
    }
  };
}

/** Yields the run so far after each figure. The rivals' times come from `earlier`, if that is given. */
export async function* timeCalls(options: Options, scratch: Scratch, earlier?: CallRun): AsyncGenerator<CallRun> {
  const style = { detail: options.detail ?? false };
  const stage = new Stage(options, scratch.folder);
  const { caller } = stage;
  const sideOf = sideMaker();
  try {
    // Without CuPy, the exact sums take NumPy.
    const starting = caller.prepare('use_gpu').catch(() => {});
    const [rivals] = await Promise.all([starting.then(() => startRivals(caller, options)), stage.url()]);
    const names = earlier?.rivals.map((name) => `${name} (from an earlier run)`);
    const run: CallRun = { rivals: names ?? [...rivals.values()].map(({ name }) => name), timings: [], verdicts: [] };
    const judged = (): CallRun => Object.assign(run, { verdicts: judge(run.timings, options.backend) });
    console.log(formatCallHeading(run, style));

    for (const { problem, operation, figures } of callTasks(options)) {
      const verify = Math.min(options.verify, mostCheckedOutputs);
      const load: Load = { case: problem, operation, files: await scratch.filesOf(problem), verify };
      const timing: CallTiming = { problem, operation, sides: {} };
      run.timings.push(timing);
      for (const figure of figures) {
        timing.sides[figure] = await sideOf(figure, () => stage.measure(figure, load));
        yield judged();
      }
      if (timing.sides.auto || timing.sides['drop-in']) {
        Object.assign(timing.sides, recordedRivals(timing, earlier));
        for (const [name, library] of rivals)
          timing.sides[name] = await sideOf(name, () => caller.timeRival(load, name, library));
        yield judged();
      }
      console.log(formatCallRow(timing, style));
    }
    console.log(formatVerdicts(run));
  } finally {
    await stage.stop();
  }
}
