import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openapiYaml } from '../../src/api/document.js';
import { variableOf } from '../../src/config/load.js';
import { allSettings } from '../../src/config/settings.js';
import { errorStatuses } from '../../src/spec/errors.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test('openapi.yaml is current; `npm run openapi` rewrites it', async () => {
  expect(read('openapi.yaml')).toBe(await openapiYaml());
});

test('the manual has every setting', () => {
  const page = read('docs/configuration.md');
  const names = Object.keys(allSettings).map(variableOf);
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test('the manual has every error code, under its status', () => {
  const rows = read('docs/api.md').split('\n');
  const missing = Object.entries(errorStatuses).filter(
    ([code, status]) => !rows.some((row) => row.startsWith(`| ${status} |`) && row.includes(`\`${code}\``)),
  );
  expect(missing).toEqual([]);
});
