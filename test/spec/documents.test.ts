import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../src/codegen/files.js';
import { variableOf } from '../../src/config/load.js';
import { allSettings } from '../../src/config/settings.js';
import { errorStatuses } from '../../src/spec/errors.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test.each(Object.keys(generatedFiles))('%s is current; `npm run generate` rewrites it', async (path) => {
  expect(read(path)).toBe(await generatedFiles[path]());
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
