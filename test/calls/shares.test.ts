/** How jobs and calls share a device, on a clock and engines that only take time. */
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { EngineGroup } from '../../src/workers/engine-group.js';

beforeEach(() => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
});

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Like the real engines, these compute one at a time. */
function device(engines: number) {
  let lock: Promise<unknown> = Promise.resolve();
  const run = ({ ms }) => (lock = lock.then(() => sleep(ms))).then(() => ({ timings: { fft: ms } }));
  const group = new EngineGroup(Array.from({ length: engines }, () => ({ run })) as never, 1e9, () => {});
  const usedMs: Record<string, number> = {};
  const work = (party: string, ms: number) => {
    const caller = party === 'jobs' ? undefined : { owner: party, terms: { patienceMs: 1000, maySplit: false } };
    return group.run({ id: party, caller, signal: new AbortController().signal, onProgress() {} }, { ms } as never);
  };
  /** A caller is away for a moment between calls, and the queue never is. */
  const loop = async (party: string, ms: number) => {
    for (;;) {
      if (await work(party, ms).catch(() => false)) usedMs[party] = (usedMs[party] ?? 0) + ms;
      if (party !== 'jobs') await sleep(1);
    }
  };
  return { work, loop, usedMs };
}

describe.each([1, 2])('with %i engines', (engines) => {
  test.each([
    { jobMs: 200, callMs: 4, callers: 1 },
    { jobMs: 4, callMs: 200, callers: 4 },
    { jobMs: 10, callMs: 10, callers: 16 },
  ])('jobs of $jobMs ms and $callers callers of $callMs ms get even shares', async ({ jobMs, callMs, callers }) => {
    const { loop, usedMs } = device(engines);
    for (let job = 0; job < 3; job++) void loop('jobs', jobMs);
    for (let caller = 0; caller < callers; caller++) void loop('ann', callMs);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(usedMs.ann / usedMs.jobs).toBeGreaterThan(0.7);
    expect(usedMs.jobs / usedMs.ann).toBeGreaterThan(0.7);
    expect(usedMs.ann + usedMs.jobs).toBeGreaterThan(16_000);
  });

  test("a key's many callers get no more than another's few", async () => {
    const { loop, usedMs } = device(engines);
    for (let caller = 0; caller < 12; caller++) void loop(caller < 3 ? 'ann' : 'bob', 5);
    await vi.advanceTimersByTimeAsync(5000);
    expect(usedMs.ann / usedMs.bob).toBeCloseTo(1, 1);
  });

  test('a call that cannot start within its patience is refused, and the jobs go on', async () => {
    const { work } = device(engines);
    const jobs = Promise.all([1, 2, 3].map(() => work('jobs', 3000)));
    const refusal = work('ann', 1).catch((error) => error.code);
    await vi.advanceTimersByTimeAsync(1001);
    expect(await refusal).toBe('call_refused');
    await vi.advanceTimersByTimeAsync(8000);
    expect(await jobs).toHaveLength(3);
  });
});
