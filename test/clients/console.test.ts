/** The console and the API reference in headless Chromium. NFFT_TEST_SCREENSHOTS names a folder for pictures of them. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { decodeNpy } from '../../src/arrays/values.js';
import { nginx, startNginx } from '../support/nginx.js';
import { optionalProgram, type Service, start } from '../support/processes.js';
import { curvePeriod, curveTable } from './samples.js';

const executablePath = optionalProgram('chromium');
const key = 'a-secret-of-the-tests';
const offline = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

describe.skipIf(!executablePath)('in a browser', () => {
  let browser: Browser;
  let service: Service;
  /** Under a path prefix where there is an nginx, since an address that is right there is right at the root too. */
  let url: string;
  let page: Page;
  const troubles: string[] = [];

  beforeAll(async () => {
    [service, browser] = await Promise.all([
      start('serve', { NFFT_API_KEYS: `tests:${key}` }),
      chromium.launch({ executablePath, args: offline }),
    ]);
    url = `${nginx ? await startNginx(service.url) : service.url}/`;
    page = await browser.newPage({ viewport: { width: 1300, height: 900 } });
    page.setDefaultTimeout(90_000);
    page.on('pageerror', (error) => troubles.push(error.message));
    page.on('console', (message) => /Content Security/.test(message.text()) && troubles.push(message.text()));
    await page.route(
      ({ href, protocol }) => protocol !== 'blob:' && !href.startsWith(url),
      (route) => {
        troubles.push(route.request().url());
        return route.abort();
      },
    );
  });

  afterEach(async ({ task }) => {
    const folder = process.env.NFFT_TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${task.name}.png`), fullPage: true });
    expect(troubles.splice(0)).toEqual([]);
  });

  afterAll(() => browser?.close());

  const click = (name: string) => page.getByRole('button', { name, exact: true }).click();

  async function runCurve(text: string) {
    await page.locator('[name=operation]').selectOption('periodogram');
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], 'curve.csv'));
      return transfer;
    }, text);
    await page.getByText('or one table').dispatchEvent('drop', { dataTransfer });
    await page.getByLabel('highest frequency').fill('3');
    await click('Run');
  }

  test('it asks for a key', async () => {
    await page.goto(url);
    await page.getByLabel('API key').fill('wrong');
    await click('Use key');
    await page.getByText('this key is not known').waitFor();
    await page.getByLabel('API key').fill(key);
    await click('Use key');
    expect(await page.locator('#workers td').first().textContent()).toContain('(cpu');
  });

  test('the example runs', async () => {
    await click('Run an example');
    const image = page.getByAltText('Magnitude');
    await image.waitFor();
    await expect.poll(() => image.evaluate((each) => each.naturalWidth)).toBe(512);
    await page.getByAltText('residual').waitFor();
    expect(await page.locator('.bar div').count()).toBeGreaterThan(3);
    const [download] = await Promise.all([page.waitForEvent('download'), click('.npy')]);
    const { real } = decodeNpy(readFileSync(await download.path()));
    expect(real[(64 + 22) * 128 + 64]).toBeCloseTo(0.7, 1);
  });

  test('a dropped table gives its period', async () => {
    await runCurve(curveTable());
    await page.getByAltText('spectrum').waitFor();
    expect(Number(await page.locator('#job td').nth(1).textContent())).toBeCloseTo(curvePeriod, 2);
  });

  test("a caller's text stays text", async () => {
    await runCurve('t,mag\n1.5,2\n2.5,<img src=x id=injected>\n');
    await page.getByText('line 3: expected a finite number in column "mag", got "<img src=x id=injected>"').waitFor();
    expect(await page.locator('#injected').count()).toBe(0);
  });

  test('a job is deleted', async () => {
    await click('Delete job');
    await expect.poll(() => page.locator('#jobs a').allTextContents(), { timeout: 90_000 }).toEqual(['inverse']);
  });

  test('a period is a number for each axis', async () => {
    await page.locator('[name=operation]').selectOption('density');
    const buffer = Buffer.from('x,y\n1,7\n-4,2\n3,-9\n');
    await page.locator('[name=nodes]').setInputFiles({ name: 'nodes.csv', mimeType: 'text/csv', buffer });
    await page.locator('[name=modes]').fill('4x4');
    await page.locator('[name=period]').fill('10, 20');
    await click('Run');
    await page.getByAltText('Weights').waitFor();
    expect(await page.getByRole('row', { name: /^period/ }).textContent()).toContain('[10, 20]');
  });
});
