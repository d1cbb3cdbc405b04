/** The calls of a run as Markdown. */
import { type Column, digits, error, headingOf, lineOf, type TableStyle, times } from '../markdown.js';
import {
  type CallRun,
  type CallTiming,
  computeMs,
  faultsOf,
  isWronglyCalled,
  movedBytes,
  type Side,
  type Verdict,
} from './results.js';
import { speedUp } from './targets.js';

const timeOf = (side?: Side): string => (side?.failure ? 'FAILED' : digits(side?.ms));

function worstError(timing: CallTiming): string {
  const { cufinufft, finufft, ...ours } = timing.sides;
  const errors = Object.values(ours).flatMap((side) => side.error ?? []);
  return `${errors.length > 0 ? error(Math.max(...errors)) : ''}${isWronglyCalled(timing) ? ' WRONG' : ''}`;
}

function describeSteps({ timings = {} }: Side = {}): string {
  return Object.entries(timings)
    .map(([step, ms]) => `${step} ${digits(ms)}`)
    .join(', ');
}

function callColumns({ detail }: TableStyle): Column<CallTiming>[] {
  const shown: Column<CallTiming>[] = [
    ['Problem', ({ problem }) => problem.name, 16],
    ['', ({ operation }) => operation, 7],
    ['MB', ({ problem }) => digits(movedBytes(problem) / 1e6), 6],
    ['Compute', ({ sides }) => digits(computeMs(sides.auto ?? sides.streams ?? sides.relay) || undefined)],
    ['Call', ({ sides }) => timeOf(sides.auto), 6],
    ['via', ({ sides }) => sides.auto?.via ?? '', 7],
    ['Streams', ({ sides }) => timeOf(sides.streams)],
    ['Relay', ({ sides }) => timeOf(sides.relay), 6],
    ['Drop-in', ({ sides }) => timeOf(sides['drop-in'])],
    ['cuFINUFFT', ({ sides }) => timeOf(sides.cufinufft)],
    ['ratio', (timing) => times(speedUp(timing, 'cufinufft')), 6],
    ['FINUFFT', ({ sides }) => timeOf(sides.finufft)],
    ['ratio', (timing) => times(speedUp(timing, 'finufft')), 6],
    ['Error', worstError, 7],
  ];
  if (!detail) return shown;
  return [
    ...shown,
    [
      'Their settings',
      ({ sides }) => [sides.cufinufft, sides.finufft].flatMap((side) => side?.setting ?? []).join(', '),
    ],
    ["The worker's steps", ({ sides }) => describeSteps(sides.auto)],
  ];
}

export function formatCallHeading({ rivals }: CallRun, style: TableStyle): string {
  return headingOf(`Calls${rivals.length > 0 ? `, against ${rivals.join(' and ')}` : ''}`, callColumns(style));
}

export function formatCallRow(timing: CallTiming, style: TableStyle): string {
  return lineOf(callColumns(style), ([, cell]) => cell(timing));
}

function describeTarget({ value, unit, bound, target }: Verdict): string {
  const isMissed = value !== undefined && (bound === 'at least' ? value < target : value > target);
  return `${bound} ${target}${unit}${isMissed ? ' MISSED' : ''}`;
}

const verdictColumns: Column<Verdict>[] = [
  ['Figure', ({ name }) => name, 59],
  ['Ours', ({ value, unit }) => (value === undefined ? 'not run' : `${digits(value)}${unit}`), 8],
  ['Target', describeTarget, 21],
  ['', ({ note }) => note ?? ''],
];

export function formatVerdicts({ verdicts, timings }: CallRun): string {
  const faults = timings.flatMap((timing) =>
    faultsOf(timing).map(({ name, fault }) => `- ${name} ${timing.problem.name} ${timing.operation}: ${fault}`),
  );
  return [
    headingOf('The targets of calls', verdictColumns),
    ...verdicts.map((verdict) => lineOf(verdictColumns, ([, cell]) => cell(verdict))),
    `\n- Right results in ${timings.filter((timing) => !isWronglyCalled(timing)).length} of ${timings.length}.`,
    ...faults,
  ].join('\n');
}

export function formatCalls(run: CallRun, style: TableStyle): string {
  const rows = run.timings.map((timing) => formatCallRow(timing, style));
  return [formatCallHeading(run, style), ...rows, formatVerdicts(run)].join('\n');
}
