/** Content negotiation, ranges, and the headers that caches and proxies rely on. */
import { beforeAll, expect, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { type Caller, expectProblem } from '../support/caller.js';
import { start } from '../support/processes.js';
import { transform } from '../support/transforms.js';

const [npy, json, csv] = ['application/x-npy', 'application/json', 'text/csv'];
const file = encodeNpy({ shape: [3], real: [1, 2, 3] });
const problem = transform();
let caller: Caller;
let arrayPath: string;
let jobPath: string;

beforeAll(async () => {
  ({ caller } = await start('serve'));
  arrayPath = `/v1/arrays/${(await caller.store({ file })).file.id}`;
  jobPath = `/v1/jobs/${(await caller.run(problem.spec, problem.files())).id}`;
});

async function typeOf(path: string, accept: string) {
  return (await caller.get(path, { accept })).headers.get('content-type')?.split(';')[0];
}

test.each([
  ['', npy, json],
  ['*/*', npy, json],
  ['application/*', npy, json],
  ['image/png', npy, json],
  ['text/html,application/xml;q=0.9,*/*;q=0.8', npy, json],
  ['application/json, text/plain, */*', json, json],
  ['Application/JSON; charset=UTF-8', json, json],
  ['application/x-npy, */*', npy, npy],
  ['text/*', csv, json],
  ['application/json;q=0.1, text/csv', csv, json],
  ['application/json;q=0.1, */*', npy, npy],
  ['application/x-npy;q=0.1, */*', json, json],
  ['application/x-npy;q=0, */*', json, json],
])('Accept: %s gives an array as %s and a job as %s', async (accept, ofArray, ofJob) => {
  expect([await typeOf(arrayPath, accept), await typeOf(jobPath, accept)]).toEqual([ofArray, ofJob]);
});

test('an answer names the headers that chose it', async () => {
  for (const accept of [npy, json, csv]) {
    expect((await caller.get(arrayPath, { accept })).headers.get('vary')).toBe('Accept');
    expect((await caller.get(jobPath, { accept })).headers.get('vary')).toBe('Prefer, Accept');
  }
});

test.each(['bytes=-99999', `bytes=-${file.length}`, `Bytes=-${'9'.repeat(400)}`])(
  'a suffix that covers the file is all of it: %.20s',
  async (range) => {
    const { status, headers, bytes } = await caller.get(arrayPath, { range });
    expect([status, headers.get('content-range')]).toEqual([206, `bytes 0-${file.length - 1}/${file.length}`]);
    expect(bytes).toEqual(file);
  },
);

test('an empty suffix cannot be satisfied', async () => {
  expectProblem(await caller.get(arrayPath, { range: 'bytes=-0' }), 416, 'range_not_satisfiable');
});

test.each([
  ['/lab/nfft', '/lab/nfft'],
  ['/nfft/', '/nfft'],
  ['/outer, /inner', '/outer/inner'],
  ['/', ''],
  ['//elsewhere.invalid', ''],
  ['/\\elsewhere.invalid', ''],
  ['https://elsewhere.invalid', ''],
])('X-Forwarded-Prefix: %s puts "%s" before a Location', async (sent, prefix) => {
  const headers = { 'x-forwarded-prefix': sent };
  const stored = await caller.call('POST', '/v1/arrays', file, headers);
  expect(stored.headers.get('location')).toBe(`${prefix}/v1/arrays/${stored.body.id}`);
  expect((await caller.get('/openapi.json', headers)).body.servers).toEqual([{ url: prefix || '.' }]);
});
