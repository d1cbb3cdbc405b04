/** Keys, jobs that are canceled and deleted, slow uploads, and a service that goes away. */
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort, startCluster } from '../support/processes.js';
import { inEachBrowser, patienceMs, phone } from './browser.js';
import { drawn, npy, onDisk, planeWaves, signIn, useService } from './visits.js';

const newUser = useService();
const waves = planeWaves([[3, -5]]);
/** So many steps over so many nodes take many minutes. */
const manyNodes = planeWaves([[0, 0]], 200_000).nodes;
const endless = { operation: 'density', modes: [256, 256], iterations: 100_000 };

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => {
  cluster = await startCluster();
  await cluster.worker();
});

/** A link to `url` that takes no more of a job's upload than its start. */
async function stallingLink(url: string) {
  const link = createServer((browser) => {
    const service = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => browser.destroy());
    service.pipe(browser).on('error', () => service.destroy());
    browser.on('data', (bytes) => (bytes.includes('POST /v1/jobs') ? browser.pause() : service.write(bytes)));
    browser.on('close', () => service.destroy()).unref();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void link.close());
  await once(link, 'listening');
  return `http://127.0.0.1:${(link.address() as AddressInfo).port}`;
}

inEachBrowser((open) => {
  test('it says whose key it has, and signing out leaves nothing of theirs', async () => {
    const [ann, bob] = [newUser(open), newUser(open)];
    await ann.caller.run({ operation: 'adjoint', modes: [8, 8], label: '<b id=injected>of Ann' }, waves);
    const tab = await open(`${ann.url}/`);
    await tab.fill('API key', 'wrong');
    await tab.click('Use key');
    await tab.sees('This key is not known');
    await signIn(tab, ann.owner);
    await tab.sees('<b id=injected>of Ann', 'aside');
    expect(await tab.page.$('#injected')).toBeNull();
    await Promise.all([tab.page.waitForNavigation(), tab.click('Sign out')]);
    expect(await tab.page.evaluate(() => sessionStorage.length)).toBe(0);
    await signIn(tab, bob.owner);
    await tab.sees('None yet', 'aside');
  });

  test('on a phone, a tapped job shows its error, and double clicks delete only it, after asking', async () => {
    const user = newUser(open);
    for (const label of ['first', 'second']) {
      const spec = { operation: 'density', modes: [8], label };
      await user.caller.ended(await user.caller.accept(spec, { nodes: npy([2], [0, 7]) }));
    }
    const tab = await user.visit('jobs', phone);
    await tab.click('second');
    await tab.sees('inputs.nodes', '[role=alert]');
    await tab.hasInView('[role=alert]');
    await tab.click('Delete job', 2);
    await tab.sees('Delete “second”', 'dialog[open]');
    await tab.page.keyboard.press('Escape');
    expect(await user.jobs()).toHaveLength(2);
    await tab.click('Delete job');
    await tab.click('Delete', 2);
    await tab.sees(/^first$/, 'td a');
    expect(await user.jobs()).toMatchObject([{ spec: { label: 'first' } }]);
  });

  test('Cancel keeps the focus while a job runs', async () => {
    const user = newUser(open);
    const id = await user.caller.accept(endless, { nodes: manyNodes });
    onTestFinished(() => user.caller.cancel(id));
    const tab = await user.visit(`jobs/${id}`);
    await tab.tabTo('Cancel job');
    const progress = () => tab.page.$eval('main progress', (bar) => bar.value);
    await expect.poll(progress, { timeout: patienceMs }).toBeGreaterThan(await progress());
    await tab.page.keyboard.press('Enter');
    await tab.sees('canceled', '.byline');
    expect(await tab.page.evaluate(() => document.activeElement?.tagName)).toBe('H1');
  });

  test('it says when the service is away, and recovers with the form as it was', async () => {
    const settings = { NFFT_PORT: await freePort() };
    const api = await cluster.api(settings);
    const job = await api.caller.run({ operation: 'adjoint', modes: [16, 16] }, waves);
    const tab = await open(`${api.url}/`);
    await tab.fill('modes', '12x12');
    await tab.click('Workers');
    await tab.sees('(cpu', 'main');
    await api.kill();
    await tab.sees('The service cannot be reached', '[role=alert]');
    expect((await tab.texts('header, main')).join()).not.toMatch(/1 worker|\(cpu/);
    await tab.page.evaluate((id) => {
      location.hash = `jobs/${id}`;
    }, job.id);

    const next = await cluster.api(settings);
    onTestFinished(() => next.kill());
    await drawn(tab, 'Coefficients');
    await tab.sees('1 worker', 'header');
    expect(await tab.texts('[role=alert]')).toEqual([]);
    await tab.click('New job');
    expect(await tab.valueOf('modes')).toBe('12x12');
  });

  test('an upload shows how far it is, and can be stopped', async () => {
    const api = await cluster.api();
    onTestFinished(() => api.kill());
    const tab = await open(`${await stallingLink(api.url)}/`);
    const zeros = Array.from({ length: 2 ** 21 }, () => 0);
    await tab.choose('Choose files', ...onDisk({ 'nodes.npy': waves.nodes, 'ksp.npy': npy([2 ** 21], zeros, zeros) }));
    await tab.fill('modes', '8x8');
    await tab.click('Run');
    await tab.sees(/Sent [1-9][\d.]* [KM]iB of 32 MiB/, '.run-bar');
    await tab.click('Stop');
    await tab.control('Run');
    expect(await tab.texts('[role=alert]')).toEqual([]);
  });
});
