import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { expectStatus, wait } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { killAll, launch, type Program, scratchFolder, start, startCluster, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const small = transform();
const held = { ...small.inline, ...faults.hold };
const processFile = (pid: number, name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8');

function childrenOf({ child: { pid = 0 } }: Program) {
  return processFile(pid, `task/${pid}/children`).trim().split(' ').map(Number);
}

function isAlive(pid: number) {
  try {
    return !/^State:\s+Z/m.test(processFile(pid, 'status'));
  } catch {
    return false;
  }
}

test('kill -9 of `nfft serve` takes its children along, and the next start finishes every job', async () => {
  // Too long a path for a unix socket.
  const NFFT_DATA_DIR = join(scratchFolder(), 'a folder with spaces '.repeat(5));
  const first = await start('serve', { ...withFaults, NFFT_DATA_DIR, NFFT_LEASE_SECONDS: 3, TMPDIR: scratchFolder() });
  const ids = [(await first.caller.run(small.inline)).id, await first.caller.accept(held)];
  await untilRunning(first.caller, ids[1]);
  ids.push(await first.caller.accept(small.spec, small.files()));
  const children = childrenOf(first);
  expect(children).toHaveLength(2);
  await first.kill();
  await until(() => !children.some(isAlive));

  release(first);
  const { caller } = await start('serve', first.settings);
  for (const id of ids) expectClose(await caller.output(await caller.ended(id)), small.exact());
});

test('the private Redis is restarted, with its data', async () => {
  const service = await start('serve');
  const { id } = await service.caller.run(small.inline);
  const redis = childrenOf(service).find((pid) => /(valkey|redis)-server/.test(processFile(pid, 'cmdline')));
  process.kill(redis as number, 'SIGKILL');
  await service.printed(/Redis is back/);
  // The worker may have said so before the API is connected again.
  await until(async () => (await service.caller.get('/readyz')).status === 200);
  expectClose(await service.caller.output(await service.caller.job(id)), small.exact());
  await service.caller.run(small.inline);
});

test('a second `nfft serve` on the folder or the port is refused, and the first goes on', async () => {
  const first = await start('serve');
  const sameFolder = launch('serve', first.settings);
  const samePort = launch('serve', { NFFT_DATA_DIR: scratchFolder(), NFFT_PORT: new URL(first.url).port });
  expect(await Promise.all([sameFolder.exited, samePort.exited])).toEqual([1, 1]);
  expect(sameFolder.output).toMatch(/Another `nfft serve` is using/);
  expect(samePort.output).toMatch(/is in use.*NFFT_PORT/);
  await first.caller.run(small.inline);
});

test('SIGTERM of `nfft serve` answers the callers who wait, then stops everything', async () => {
  const service = await start('serve', withFaults);
  const count = async (status: string) => (await service.caller.get(`/v1/jobs?status=${status}`)).body.jobs.length;
  const running = service.caller.submit(held, undefined, wait);
  await until(() => count('running'));
  const queued = service.caller.submit(small.inline, undefined, wait);
  await until(() => count('queued'));
  const children = childrenOf(service);
  const exited = service.kill('SIGTERM');
  await service.printed(/worker draining/);
  release(service);
  expect(expectStatus(await running, 200).status).toBe('completed');
  expect(expectStatus(await queued, 202).status).toBe('queued');
  expect(await exited).toBe(0);
  expect(children.filter(isAlive)).toEqual([]);
  expect(existsSync(join(service.settings.NFFT_DATA_DIR, 'redis', 'socket'))).toBe(false);
});

test.each(['SIGKILL', 'SIGTERM'] as const)('%s of the API in mid-upload', async (signal) => {
  const cluster = await startCluster({ NFFT_LEASE_SECONDS: 2 });
  const first = await cluster.api();
  const file = small.files().nodes;
  const { outgoing, answer } = rawRequest(`${first.url}/v1/arrays`, 'POST', { 'content-type': 'application/x-npy' });
  outgoing.write(file.subarray(0, 500));
  const [name] = await until(() => first.files().length > 0 && first.files());
  const path = `/v1/arrays/${name.replace('.npy', '')}`;
  const exited = first.kill(signal);

  if (signal === 'SIGTERM') {
    await first.printed(/draining/);
    outgoing.end(file.subarray(500));
    expect([(await answer).status, await exited]).toEqual([201, 0]);
    expect((await (await cluster.api()).caller.get(path)).bytes).toEqual(file);
  } else {
    await expect(answer).rejects.toThrow();
    const second = await cluster.api({ NFFT_ORPHAN_SECONDS: 1 });
    expectStatus(await second.caller.get(path), 404);
    await until(() => second.files().length === 0);
  }
});
