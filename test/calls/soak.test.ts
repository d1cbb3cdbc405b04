/** Several keys call in every way at once, while callers hang up or stall, and workers are stopped and killed. */
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import type { ArrayValues } from '../../src/arrays/values.js';
import { ConnectionLostError } from '../../src/calls/frames.js';
import { CallError } from '../../src/calls/session.js';
import { type Service, scratchFolder, startCluster, until } from '../support/processes.js';
import { pointsOf, StepwiseCaller, type Way, ways } from '../support/stepwise-caller.js';
import { transform } from '../support/transforms.js';

/** `npm run soak` sets 100,000. */
const callCount = Number(process.env.NFFT_SOAK_CALLS ?? 600);
const seed = Number(process.env.NFFT_SOAK_SEED ?? 1);
const killCount = Math.ceil(callCount / 2000);
const idleSeconds = 2;
const keys = [1, 2, 3];
const callersAKey = 2;
/** What may differ at rest with no leak: idle connections for tickets, compiled code, and what allocators keep. */
const slack = { descriptors: keys.length * callersAKey, objectsMb: 3, residentMb: 64 };

/** Key k's values are near 2^(200 k) and nodes are below 1, so any number in memory shows whose it is. */
const scaleOf = (key: number) => 2 ** (200 * key);
const keyOf = (value: number) => Math.round(Math.log2(Math.abs(value)) / 200);

const problems = keys.map((key) =>
  (['forward', 'adjoint'] as const).map((operation) => {
    const problem = transform({ operation, modes: [24, 20], count: 500, seed: key });
    return { ...problem, result: problem.exact(), nodeValues: Float64Array.from(problem.nodes.real) };
  }),
);

/** A batch of copies, each turned by an angle that no other row of any call has. The results turn alike. */
function turnedCopies({ real, imag = [] }: ArrayValues, rows: number, index: number, key: number) {
  const values = new Float64Array(2 * rows * real.length);
  for (let row = 0, at = 0; row < rows; row++) {
    const [cos, sin] = [Math.cos, Math.sin].map((part) => scaleOf(key) * part(index + Math.SQRT2 * row));
    for (let column = 0; column < real.length; column++) {
      values[at++] = cos * real[column] - sin * imag[column];
      values[at++] = sin * real[column] + cos * imag[column];
    }
  }
  return values;
}

/** Most are small. One in twenty is too large to come back inline, and a few pass what the sockets' buffers hold. */
function drawRows(random: Random) {
  if (random.below(1000) === 0) return 600 + random.below(400);
  return random.below(20) === 0 ? 35 + random.below(80) : 1 + random.below(3);
}

class Interruption extends Error {}

/** What a client answers by sending the call again, or by running it as a job. */
const passingCodes = ['worker_lost', 'call_refused', 'ticket_expired', 'upload_timeout'];
const isPassing = (error: unknown) =>
  error instanceof ConnectionLostError || (error instanceof CallError && passingCodes.includes(error.problem.code));

const faults = ['hang up', 'reset', 'pause', 'vanish'] as const;
const everyMishap = faults.flatMap((fault) =>
  ways.flatMap((way) => pointsOf[way].map((point) => ({ fault, way, point }))),
);

/** A process's descriptors, threads and mappings of calls' memory. */
function holdings(pid: number) {
  const [descriptors, threads] = ['fd', 'task'].map((folder) => readdirSync(`/proc/${pid}/${folder}`).length);
  return { descriptors, threads, memories: readFileSync(`/proc/${pid}/maps`, 'utf8').split('/memfd:').length - 1 };
}

test(`${callCount} calls under kills, hang-ups and stalls are right, and leave nothing behind`, {
  timeout: 3_600_000,
}, async () => {
  const reports = scratchFolder();
  const cluster = await startCluster({
    NFFT_API_KEYS: keys.map((key) => `key${key}:secret-of-the-key-${key}`).join(),
    NFFT_LEASE_SECONDS: 5,
    NFFT_TICKET_SECONDS: 10,
    NFFT_CALL_IDLE_SECONDS: idleSeconds,
    NFFT_THREADS: 1,
    NODE_OPTIONS: `--expose-gc --import ${join(import.meta.dirname, '../support/report-memory.js')}`,
    MEMORY_REPORTS: reports,
  });
  const [api, ...machines] = await Promise.all([cluster.api(), cluster.worker(), cluster.worker()]);
  const workerOf = (machine: Service): number => machine.records.findLast(({ msg }) => msg === 'worker ready').pid;
  const callers = keys.flatMap((key) =>
    Array.from({ length: callersAKey }, () => {
      const caller = new StepwiseCaller(api.url, `secret-of-the-key-${key}`);
      caller.onMemory = (content) => {
        const numbers = new Float64Array(new Uint8Array(content).buffer, 0, content.length >> 3);
        const isForeign = (value: number) => Math.abs(value) > 1 && keyOf(value) > 0 && keyOf(value) !== key;
        expect(numbers.find(isForeign), `another key's value in the memory of key ${key}`).toBeUndefined();
      };
      return { key, caller };
    }),
  );
  const storedNodes = await Promise.all(
    keys.map((key, place) =>
      callers[place * callersAKey].caller.http.store({ nodes: problems[key - 1][0].files().nodes }),
    ),
  );

  const tally: Record<string, number> = {};
  const count = (event: string) => (tally[event] = (tally[event] ?? 0) + 1);
  const met = new Set<object>();
  /** The connections of callers that vanished, which the workers must end by themselves. */
  const abandoned: (() => void)[] = [];

  function arm(caller: StepwiseCaller, mishap: (typeof everyMishap)[number]) {
    caller.abandon()();
    caller.atPoint = async (point) => {
      if (point !== mishap.point) return;
      caller.atPoint = () => {};
      met.add(mishap);
      count(mishap.fault);
      if (mishap.fault === 'pause') return sleep(30);
      const close = caller.abandon();
      if (mishap.fault !== 'vanish') close(mishap.fault === 'reset');
      // The API keeps an idle connection for longer than this test waits.
      else if (mishap.way === 'relay') setTimeout(close, 1000 * idleSeconds);
      else abandoned.push(close);
      throw new Interruption();
    };
  }

  /** One call in this many has a mishap, so that each half of a short run meets them all. */
  const mishapEvery = Math.min(40, Math.floor(callCount / everyMishap.length / 2)) || 1;

  async function makeCall({ key, caller }: (typeof callers)[number], index: number) {
    const random = new Random(seed, index);
    const mishap = index % mishapEvery === 0 ? everyMishap[(index / mishapEvery) % everyMishap.length] : undefined;
    const way: Way = mishap?.way ?? random.pick(ways);
    const { spec, data, result, nodes, nodeValues } = random.pick(problems[key - 1]);
    const rows = mishap && /answered|output/.test(mishap.point) ? 70 + drawRows(random) : drawRows(random);
    const name = spec.operation === 'forward' ? 'coefficients' : 'samples';
    const arrays = [{ name, descr: '<c16', shape: [rows, ...data.shape], fortranOrder: false }];
    const values = [new Uint8Array(turnedCopies(data, rows, index, key).buffer)];
    const sendsNodes = random.below(4) === 0;
    if (sendsNodes) {
      arrays.push({ name: 'nodes', descr: '<f8', shape: nodes.shape, fortranOrder: false });
      values.push(new Uint8Array(nodeValues.buffer));
    }
    const borrows = !sendsNodes && !mishap && random.below(50) === 0;
    const inputs = sendsNodes ? {} : storedNodes[borrows ? key % keys.length : key - 1];
    const message = { spec: { ...spec, tolerance: 1e-10, inputs }, arrays };
    const streams = 1 + random.below(4);

    if (mishap) arm(caller, mishap);
    const outcome = await until(() =>
      caller.call(way, message, values, streams).catch((error) => {
        if (borrows && error.problem?.code === 'array_not_found') return 'not found' as const;
        if (error instanceof Interruption) return false;
        if (!isPassing(error))
          throw new Error(`Call ${index}, by ${way}, failed: ${JSON.stringify(error)}`, { cause: error });
        count(error.problem?.code ?? 'connection lost');
        caller.abandon()();
        return false;
      }),
    );
    caller.atPoint = () => {};
    if (outcome === 'not found') return count("another key's nodes not found");
    expect(borrows, `call ${index} ran on another key's nodes`).toBe(false);

    const [actual, expected] = [new Float64Array(outcome.output.buffer), turnedCopies(result, rows, index, key)];
    const bound = 1e-7 * scaleOf(key);
    const isRight =
      actual.length === expected.length && actual.every((value, at) => Math.abs(value - expected[at]) < bound);
    expect(isRight, `the result of call ${index}, by ${way}`).toBe(true);
    return count(`right, ${outcome.via}`);
  }

  let next = 0;
  const callUpTo = (end: number) =>
    Promise.all(
      callers.map(async (caller) => {
        while (next < end) await makeCall(caller, next++);
      }),
    );

  // A third of the calls meet workers that stand still or die.
  const random = new Random(seed);
  for (let round = 1; round <= killCount; round++) {
    const end = Math.floor((round * callCount) / 3 / killCount);
    const landmarks = [0, 1].map(() => next + random.below(end - next)).toSorted((a, b) => a - b);
    const calling = callUpTo(end);
    const reach = async (landmark: number) => {
      while (next < landmark) await Promise.race([sleep(1), calling]);
      const machine = random.pick(machines);
      return { machine, pid: workerOf(machine) };
    };
    const stopped = await reach(landmarks[0]);
    process.kill(stopped.pid, 'SIGSTOP');
    await sleep(random.below(500));
    process.kill(stopped.pid, 'SIGCONT');
    const { machine, pid } = await reach(landmarks[1]);
    process.kill(pid, 'SIGKILL');
    count('kill');
    await Promise.all([calling, until(() => workerOf(machine) !== pid)]);
  }

  const pids = [api.child.pid as number, ...machines.map(workerOf)];
  async function restingState() {
    for (const { caller } of callers) caller.abandon()();
    await until(() => pids.every((pid) => holdings(pid).memories === 0), 30_000);
    return Promise.all(
      pids.map(async (pid) => {
        const report = join(reports, String(pid));
        rmSync(report, { force: true });
        process.kill(pid, 'SIGUSR2');
        await until(() => existsSync(report));
        const { rss, heapUsed, external } = JSON.parse(readFileSync(report, 'utf8'));
        return {
          ...holdings(pid),
          residentMb: Math.round(rss / 1e6),
          objectsMb: Math.round((heapUsed + external) / 1e5) / 10,
        };
      }),
    );
  }

  // The next sixth warms the new workers up, and the last half must add nothing to any process.
  await callUpTo(Math.floor(callCount / 2));
  const before = await restingState();
  await callUpTo(callCount);
  const after = await restingState();
  console.log(`${JSON.stringify(tally)}\nThe API and two workers, halfway and at the end:`);
  console.table([...before, ...after]);
  for (const [place, pid] of pids.entries()) {
    await expect
      .poll(() => holdings(pid).descriptors, { timeout: 30_000 })
      .toBeLessThanOrEqual(before[place].descriptors + slack.descriptors);
    expect(after[place].threads).toBeLessThanOrEqual(before[place].threads);
    expect(after[place].objectsMb).toBeLessThan(before[place].objectsMb + slack.objectsMb);
    expect(after[place].residentMb).toBeLessThan(before[place].residentMb + slack.residentMb);
  }
  for (const close of abandoned) close();

  expect(machines.map(workerOf), 'a worker ended by itself').toEqual(pids.slice(1));
  const starts = machines.flatMap(({ records }) => records.filter(({ msg }) => msg === 'worker ready'));
  expect(starts).toHaveLength(machines.length + killCount);
  for (const way of ways) expect(tally[`right, ${way}`]).toBeGreaterThan(0);
  expect(everyMishap.filter((mishap) => !met.has(mishap))).toEqual([]);
});
