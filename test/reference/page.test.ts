/** /docs, as a new user meets it. */
import type { Page } from 'puppeteer-core';
import { beforeAll, expect, test } from 'vitest';
import { decodeNpy } from '../../src/arrays/values.js';
import { inEachBrowser, phone } from '../console/browser.js';
import { nginx, startNginx } from '../support/nginx.js';
import { start, until } from '../support/processes.js';

const keyField = 'This service needs an API key';

/** Under a path prefix where there is an nginx. */
let withKeys: string;
let withoutKeys: string;
beforeAll(async () => {
  const services = await Promise.all([start('serve', { NFFT_API_KEYS: 'ann:secret' }), start('serve')]);
  withKeys = `${nginx ? await startNginx(services[0].url) : services[0].url}/docs`;
  withoutKeys = `${services[1].url}/docs`;
});

/** Presses a route's TRY, expects success, and gives the answer as it is shown. */
async function tryRoute(page: Page, route: string) {
  const [method, path] = route.split(' ');
  const panel = (await page.waitForSelector(`rapi-doc >>> api-request[path="${path}"][method=${method}]`))!;
  const part = (selector: string) => until(() => panel.$(`>>> ${selector}`));
  const textOf = async (selector: string) => (await part(selector)).evaluate(({ textContent }) => textContent);
  await (await part('[part~=btn-try]')).click();
  const status = await until(async () => (await textOf('.response-message')).match(/\b\d{3}(?=Took)/)?.[0]);
  await part('[part~=btn-try]:enabled');
  const text = await textOf('.try-bar ~ .tab-panel .tab-content');
  expect(status, `${route}: ${text}`).toMatch(/^2/);
  return { text, download: async () => (await part('.try-bar ~ .tab-panel .tab-content button')).click() };
}

inEachBrowser((open) => {
  test('on a phone, a user signs in and follows the walk-through', async () => {
    const tab = await open(withKeys, { viewport: phone });
    await tab.control(keyField);
    await tab.click('Run the three steps');
    await tab.sees('Enter your key', '#submit');
    await tab.fill(keyField, 'wrong\n');
    await tab.sees('This key is not known', '#key-trouble');
    await tab.fill(keyField, 'secret\n');
    await tab.sees('the key of ann', '#signed-in');

    await tab.select('Example', 'forward');
    await tab.click('Run the three steps');
    await tab.click('Save samples.npy');
    expect(decodeNpy(await tab.downloaded(/^samples\.npy$/)).real[1]).toBeCloseTo(0.809, 3);
    await tab.sees(/"real": \[[\d.]+, 0\.809/, '#download');
    expect((await tab.texts('#walk-through')).join()).not.toContain('secret');
    expect(
      await tab.page.$eval('#walk-through', (all) => all.getBoundingClientRect().left + all.scrollWidth),
    ).toBeLessThanOrEqual(phone.width);
    expect((await tryRoute(tab.page, 'get /v1/key')).text).toContain('"ann"');

    await tab.page.locator('#example textarea').fill('{"operation": "<img src=x>"}');
    await tab.click('Run the three steps');
    await tab.sees(/400 invalid_spec: operation: .* got "<img src=x>"/, '#submit');
    expect(await tab.texts('#download')).toEqual(['']);
    await tab.click('Sign out');
    await tab.control(keyField);
  });

  test("the routes' examples run, with the ids that earlier answers gave, and a .npy file is a download", async () => {
    const tab = await open(withoutKeys);
    const attempt = (route: string) => tryRoute(tab.page, route);
    expect((await attempt('post /v1/jobs')).text).toContain('"completed"');
    await attempt('get /v1/jobs/{id}');
    const array = await attempt('get /v1/arrays/{id}');
    expect(array.text.trim()).toBe('DOWNLOAD');
    await array.download();
    expect(decodeNpy(await tab.downloaded(/\.npy$/)).shape).toEqual([5]);
    expect((await attempt('post /v1/calls')).text).toContain('3.803');
    await attempt('post /v1/batches');
    expect((await attempt('get /v1/batches/{id}')).text).toContain('"failed": 0');
    expect((await tab.texts('#walk-through')).join()).not.toMatch(/key/);
  });
});
