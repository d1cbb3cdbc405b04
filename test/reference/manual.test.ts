/** docs/api.md covers what openapi.yaml has. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { operations } from '../../src/spec/operations/index.js';
import { Job, Report } from '../../src/spec/resources.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const rows = read('docs/api.md')
  .split('\n')
  .filter((line) => line.startsWith('|'));
const rowOf = (text: string) => rows.find((row) => row.split('|')[1].includes(text)) ?? '';

test('every route has a row', () => {
  const paths = [...read('openapi.yaml').matchAll(/^ {2}(\/\S+):$/gm)].map(([, path]) => path);
  expect(paths).toContain('/v1/jobs');
  expect(paths.filter((path) => !rowOf(`${path}\``))).toEqual([]);
});

test.each(operations)('the row of $name has its inputs', ({ name, inputs }) => {
  expect(Object.keys(inputs).filter((input) => !rowOf(`\`${name}\``).includes(`\`${input}\``))).toEqual([]);
});

test('every field of a job and of its report has a row', () => {
  expect(Object.keys({ ...Job.properties, ...Report.properties }).filter((name) => !rowOf(`\`${name}\``))).toEqual([]);
});
