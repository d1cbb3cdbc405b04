/** The targets of calls, and the figures that are held against them. */
import type { Backend } from '../../src/spec/resources.js';
import { geometricMean } from '../timing.js';
import {
  type CallTiming,
  computeMs,
  crowdSize,
  type FigureName,
  type LinkName,
  linkGigabits,
  movedBytes,
  type RivalName,
  type Side,
  type Verdict,
} from './results.js';

type Goal = Pick<Verdict, 'unit' | 'bound' | 'target'>;
const atLeast = (target: number): Goal => ({ unit: '×', bound: 'at least', target });
const atMost = (target: number): Goal => ({ unit: '×', bound: 'at most', target });

const largeBytes = 10e6;
const slowRivalMs = 10;
/** A caller's share counts as even within a quarter of the mean. */
const unevenness = 0.25;

const msOf = (side?: Side): number => side?.ms ?? Number.NaN;
const nameOf = ({ problem, operation }: CallTiming): string => `${problem.name} ${operation}`;

/** How many times faster we are. On the CPU back end, our side is the drop-in. */
export function speedUp({ sides }: CallTiming, rival: RivalName): number | undefined {
  return msOf(sides[rival]) / msOf(sides['drop-in'] ?? sides.auto) || undefined;
}

function overAll(name: string, timings: CallTiming[], rival: RivalName, target: number, least?: number): Verdict[] {
  const ratios = timings.flatMap((timing) => speedUp(timing, rival) ?? []);
  if (ratios.length === 0) return [{ name, ...atLeast(target), note: 'no such timing' }];
  const worst = Math.min(...ratios);
  const where = nameOf(timings.find((timing) => speedUp(timing, rival) === worst) as CallTiming);
  const note = `${ratios.length} timings, the least ${worst.toFixed(2)}×`;
  const mean = { name: `${name}: geometric mean`, value: geometricMean(ratios), ...atLeast(target), note };
  return least ? [mean, { name: `${name}: the least`, value: worst, ...atLeast(least), note: where }] : [mean];
}

function besideRivals(timings: CallTiming[], backend: Backend): Verdict[] {
  if (backend === 'cpu') {
    const slow = timings.filter(({ sides }) => sides['drop-in'] && msOf(sides.finufft) >= slowRivalMs);
    return overAll(`The drop-in, beside FINUFFT of ${slowRivalMs} ms and up`, slow, 'finufft', 1.3);
  }
  const large = timings.filter(({ problem }) => movedBytes(problem) >= largeBytes);
  return [
    ...overAll('10 MB and up, beside cuFINUFFT', large, 'cufinufft', 2, 1),
    ...overAll('10 MB and up, beside FINUFFT', large, 'finufft', 10),
  ];
}

/** A verdict on each timing that has the figure. */
function onEach(
  timings: CallTiming[],
  figure: FigureName,
  title: string,
  goal: Goal,
  measure: (side: Side, timing: CallTiming) => [value: number, note: string],
): Verdict[] {
  return timings.flatMap((timing): Verdict[] => {
    const side = timing.sides[figure];
    if (!side) return [];
    const name = `${title}: ${nameOf(timing)}`;
    if (side.ms === undefined) return [{ name, ...goal, note: side.notRun ?? side.failure }];
    const [value, note] = measure(side, timing);
    return [Number.isNaN(value) ? { name, ...goal, note: 'its other side failed' } : { name, value, ...goal, note }];
  });
}

function beside(ms: number, baselineMs: number): [number, string] {
  return [ms / baselineMs, `${ms.toFixed(2)} ms beside ${baselineMs.toFixed(2)}`];
}

function shareOf(pick: (...shares: number[]) => number): (side: Side) => [number, string] {
  return ({ shares = [], runs }) => [pick(...shares), `of ${runs} calls`];
}

export function judge(timings: CallTiming[], backend: Backend): Verdict[] {
  const smallest = timings.filter(({ problem }) => problem.name === 'mri-64');
  const crowd = `${crowdSize} callers`;
  const overLink = (link: string): Verdict[] => {
    const gigabits = linkGigabits[link as LinkName];
    return onEach(timings, link as LinkName, `${gigabits} Gb/s, beside wire and compute`, atMost(1.15), (side, each) =>
      beside(msOf(side), (8 * movedBytes(each.problem)) / (1e6 * gigabits) + computeMs(side)),
    );
  };
  return [
    ...besideRivals(timings, backend),
    ...onEach(smallest, 'auto', 'A 64² transform', { ...atMost(0.6), unit: ' ms' }, (side) => [
      msOf(side),
      `of ${side.runs} calls`,
    ]),
    ...onEach(timings, 'proxy', 'The relay, beside a bare proxy', atMost(1.3), (bare, { sides: { relay } }) =>
      beside(msOf(relay) - computeMs(relay), msOf(bare)),
    ),
    ...Object.keys(linkGigabits).flatMap(overLink),
    ...onEach(timings, 'crowd', `${crowd}' rate, beside one's`, atLeast(1), (side) => [
      (side.aloneMs ?? Number.NaN) / msOf(side),
      `${(1000 / msOf(side)).toFixed(0)} calls a second`,
    ]),
    ...onEach(timings, 'crowd', `${crowd}' least share`, atLeast(1 - unevenness), shareOf(Math.min)),
    ...onEach(timings, 'crowd', `${crowd}' greatest share`, atMost(1 + unevenness), shareOf(Math.max)),
    ...onEach(timings, 'typescript', "TypeScript's plan, beside Python's", atMost(1.5), (side, { sides }) =>
      beside(msOf(side), msOf(sides.auto)),
    ),
  ];
}
