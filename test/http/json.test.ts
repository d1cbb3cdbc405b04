/** JSON bodies of many megabytes. */
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { parseJson } from '../../src/api/json-body.js';
import { digestJson } from '../../src/intake/json-digest.js';
import { defaultLimits } from '../../src/spec/limits.js';
import { type Caller, expectProblem, expectStatus, formOf } from '../support/caller.js';
import { startCluster } from '../support/processes.js';

let caller: Caller;
beforeAll(async () => {
  ({ caller } = await (await startCluster()).api());
});

/** Enough to take any text past the size that is parsed in one go. */
const padding = ' '.repeat(2 ** 17 + 1);
const parse = (text: string) => parseJson(Buffer.from(text + padding), defaultLimits);
const repeated = (item: string, count: number) => Array(count).fill(item).join();
const post = (path: string, text: string) =>
  caller.call('POST', path, Buffer.from(text), { 'content-type': 'application/json' });

test.each([
  ['levels of nesting', () => '['.repeat(1e6) + ']'.repeat(1e6)],
  ['values outside', () => `[${repeated('[]', 1e6)}]`],
  ['values outside', () => `[${repeated('{}', 1e6)}]`],
  ['values outside', () => `[${repeated('0', 1e6)},""]`],
  ['fields in an object', () => `{${repeated('"key":0', 1e5)}}`],
  ['bytes in a string', () => `"${'\\"'.repeat(1e6)}"`],
])('too many %s are refused', async (what, make) => {
  const [text, detail] = [make(), new RegExp(what)];
  for (const path of ['/v1/jobs', '/v1/batches']) expectProblem(await post(path, text), 413, 'too_large', detail);
  expectProblem(await caller.call('POST', '/v1/jobs', formOf({ spec: text })), 413, 'too_large', detail);
});

test('a long inline input is stored exactly', async () => {
  const real = Array.from({ length: 100_000 }, (_, index) => Math.sin(index + 1) / 2);
  const spec = { operation: 'density', modes: [8], inputs: { nodes: { shape: [real.length], real } } };
  const job = expectStatus(await post('/v1/jobs', `\uFEFF${JSON.stringify(spec, null, 2)}`), 202);
  expect((await caller.get(`/v1/arrays/${job.spec.inputs.nodes.id}?format=json`)).body.real).toEqual(real);
});

test('the largest batch of full specs is within the limits', async () => {
  const input = { shape: [1], real: [0], imag: [0] };
  const inputs = { nodes: input, samples: input, weights: input, sensitivities: input };
  const fields = Object.fromEntries(
    Array.from({ length: 24 }, (_, index) => [`field${index}`, index < 4 ? [1, 2, 3] : 1]),
  );
  const text = `{"jobs":[${repeated(JSON.stringify({ ...fields, inputs }), defaultLimits.maxBatchJobs)}]}`;
  expect(await parse(text)).toHaveProperty('jobs.length', defaultLimits.maxBatchJobs);
});

test('whole or damaged, a text is read as JSON.parse reads it', async () => {
  const numbers = fc.array(fc.double({ noNaN: true }));
  const value = fc.dictionary(fc.string(), fc.oneof(numbers, fc.array(numbers), fc.jsonValue({ maxDepth: 3 })));
  const damage = fc.constantFrom('', '', '', ',', '"', '\\', '[', ']', '{', '}', ':', '\uFEFF');
  const property = fc.asyncProperty(value, fc.nat(), damage, async (given, place, inserted) => {
    const whole = JSON.stringify(given);
    const at = 1 + (place % whole.length);
    const text = whole.slice(0, at) + inserted + whole.slice(at);
    const [expected, actual] = await Promise.allSettled([Promise.resolve(text).then(JSON.parse), parse(text)]);
    expect(actual).toEqual(expected.status === 'fulfilled' ? expected : { ...expected, reason: expect.any(Error) });
  });
  await fc.assert(property, { seed: 17, numRuns: 300 });
});

test.each([`[${padding},1]`, `[1${padding},]`, `[1${padding},,2]`, `{[${repeated('1', 20)}]:1}`])(
  'a missing item is an error at the edge of a slice too (%#)',
  async (text) => {
    await expect(parse(text)).rejects.toMatchObject({ code: 'invalid_json' });
  },
);

test('a digest is that of the text with sorted keys, which is what stored jobs have', async () => {
  const real = Array.from({ length: 40_000 }, (_, index) => index / 7);
  const sorted = [{ a: [], b: { real, shape: [1, 2] }, c: 'é"' }, {}];
  const given = [{ c: 'é"', absent: undefined, b: { shape: [1, 2], real }, a: [] }, {}];
  expect(await digestJson(given)).toBe(createHash('sha256').update(JSON.stringify(sorted)).digest('base64url'));
});

test('other work runs while millions of values are parsed or digested', async () => {
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  const values = await parse(`[${repeated('0.25', 3e6)}]`);
  const whileParsing = turns;
  await digestJson(values);
  clearInterval(timer);
  expect(Math.min(whileParsing, turns - whileParsing)).toBeGreaterThan(0);
});
