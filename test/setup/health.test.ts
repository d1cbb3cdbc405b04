import { expect, it } from 'vitest';
import { freePort, nfft, Program, type Settings, startCluster } from '../support/processes.js';

async function health(role: string, settings: Settings) {
  const probe = new Program([process.execPath, nfft, 'health', role], settings);
  return { status: await probe.exited, output: probe.output };
}

it('nfft health follows each role up and down', async () => {
  const cluster = await startCluster({ NFFT_PORT: await freePort() });
  const healthy = { status: 0, output: '' };
  expect(await health('api', cluster.settings)).toEqual({
    status: 1,
    output: expect.stringContaining('does not answer'),
  });
  expect(await health('worker', cluster.settings)).toEqual({ status: 1, output: expect.stringContaining('No worker') });

  const [, worker] = await Promise.all([cluster.api(), cluster.worker()]);
  expect(await health('api', { ...cluster.settings, NFFT_HOST: '0.0.0.0' })).toEqual(healthy);
  expect(await health('worker', cluster.settings)).toEqual(healthy);

  await worker.kill('SIGTERM');
  expect((await health('worker', cluster.settings)).status).toBe(1);
});
