import { afterEach, expect, test } from 'vitest';
import { type Caller, expectProblem, expectStatus } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { killAll, startCluster, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const small = transform();

async function expectUnavailable(caller: Caller) {
  const calls = [
    caller.submit(small.inline),
    caller.get('/v1/jobs'),
    caller.get('/readyz'),
    caller.call('POST', '/v1/arrays', small.files().nodes),
  ];
  for (const answer of await Promise.all(calls)) {
    expectProblem(answer, 503, 'queue_unavailable');
    expect(answer.headers.get('retry-after')).toBe('1');
  }
  for (const path of ['/healthz', '/metrics']) expectStatus(await caller.get(path), 200);
}

test.each(['SIGKILL', 'SIGSTOP'] as const)(
  '%s of Redis: 503 meanwhile, nothing lost or added, and no restart needed',
  async (signal) => {
    const cluster = await startCluster({ ...withFaults, NFFT_LEASE_SECONDS: 4 });
    const [api, worker] = await Promise.all([cluster.api(), cluster.worker()]);
    const { caller } = api;
    const running = await caller.accept({ ...small.inline, ...faults.hold });
    await untilRunning(caller, running);
    const queued = await caller.accept(small.inline);

    cluster.redis.child.kill(signal);
    // The outage outlasts the lease, and the running job finishes during it.
    const leaseEnd = Date.now() + 5000;
    await until(() => expectUnavailable(caller).then(() => Date.now() > leaseEnd));
    if (signal === 'SIGKILL') expect(api.files()).toHaveLength(5);
    release(api);
    if (signal === 'SIGKILL') await cluster.restartRedis();
    else cluster.redis.child.kill('SIGCONT');

    await until(async () => (await caller.get('/readyz')).status === 200);
    for (const id of [running, queued]) {
      const job = await caller.ended(id);
      expectClose(await caller.output(job), small.exact());
      expect(job.attempts).toBe(1);
    }
    await caller.run(small.inline);
    expect((await caller.get('/v1/jobs')).body.jobs).toHaveLength(3);
    expect(worker.records.filter(({ msg }) => msg === 'worker ready')).toHaveLength(1);
  },
);

test('a caller who waits through a restart of Redis gets the result', async () => {
  const cluster = await startCluster(withFaults);
  const [api] = await Promise.all([cluster.api(), cluster.worker()]);
  const waiting = api.caller.run({ ...small.inline, ...faults.hold });
  await until(async () => (await api.caller.get('/v1/jobs?status=running')).body.jobs[0]);
  await cluster.redis.kill();
  release(api);
  await cluster.restartRedis();
  expect((await waiting).status).toBe('completed');
});
