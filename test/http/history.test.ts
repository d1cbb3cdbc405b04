/** What lets a caller tell jobs and batches apart, and run a job again. */
import { beforeAll, describe, expect, test } from 'vitest';
import { Caller, expectProblem, expectStatus, formOf, wait } from '../support/caller.js';
import { type Service, start, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

let service: Service;
let ann: Caller;
let bob: Caller;
beforeAll(async () => {
  service = await start('serve', { NFFT_API_KEYS: 'ann:first,bob:second' });
  [ann, bob] = [new Caller(service.url, 'first'), new Caller(service.url, 'second')];
});

const small = transform();
const submitBatch = (caller: Caller, fields: object, headers = {}) =>
  caller.call('POST', '/v1/batches', { jobs: [small.inline], ...fields }, headers);
const deleteJob = async ({ id }) => expectStatus(await ann.call('DELETE', `/v1/jobs/${id}`), 204);
const statusOfArray = async ({ id }) => (await ann.get(`/v1/arrays/${id}`)).status;

test('a key is told whose it is', async () => {
  expect(expectStatus(await bob.get('/v1/key'), 200)).toEqual({ name: 'bob', required: true });
  for (const secret of [undefined, 'third'])
    expectProblem(await new Caller(service.url, secret).get('/v1/key'), 401, 'unauthorized');
});

describe('a label', () => {
  test.each(['<b>"星" \\ %s\u2028', '🌟'.repeat(200), 'half a pair: \ud83c'])(
    'comes back as it went: %#',
    async (label) => {
      const job = await ann.run({ ...small.inline, label });
      expect(job.spec.label).toBe(label);
      expect((await ann.get('/v1/jobs?limit=1')).body.jobs).toEqual([job]);
      expectStatus(await ann.call('POST', '/v1/calls', { ...small.inline, label }), 200);
      const batch = expectStatus(await submitBatch(ann, { label }), 202);
      expect((await ann.endedBatch(batch.id)).label).toBe(label);
      expect((await ann.get('/v1/batches?limit=1')).body.batches).toMatchObject([{ id: batch.id, label }]);
    },
  );

  test.each(['', 'x'.repeat(201), 'two\nlines', '\u001b[2J', '\u009b2J', 7])('is refused: %#', async (label) => {
    expectProblem(await ann.submit({ ...small.inline, label }), 400, 'invalid_spec', /^label: expected/);
    expectProblem(await submitBatch(ann, { label }), 400, 'invalid_spec', /^label: expected/);
  });

  test('is part of the request that an idempotency key stands for', async () => {
    const senders = {
      job: (label, headers) => ann.submit({ ...small.inline, label }, undefined, headers),
      batch: (label, headers) => submitBatch(ann, { label }, headers),
    };
    for (const [name, send] of Object.entries(senders)) {
      const headers = { 'idempotency-key': name };
      const { id } = expectStatus(await send('first', headers), 202);
      expect(expectStatus(await send('first', headers), 202).id).toBe(id);
      for (const other of ['second', undefined]) expectProblem(await send(other, headers), 422, 'idempotency_mismatch');
    }
  });
});

describe("a file's name", () => {
  const { nodes, samples } = small.files();
  function submitNamed(name: string, headers: Record<string, string> = wait) {
    const form = formOf({ spec: JSON.stringify(small.spec) });
    form.append('nodes', new Blob([nodes]), name);
    form.append('samples', new Blob([samples]), 'scan.npy');
    return ann.call('POST', '/v1/jobs', form, headers);
  }

  test.each([
    ['<b>Größe 星 🌟.npy', '<b>Größe 星 🌟.npy'],
    ['\u009b2J\tclear.npy', '\uFFFD2J\uFFFDclear.npy'],
    ['🌟'.repeat(300), `${'🌟'.repeat(199)}…`],
  ])('stays with the array as one short line, and out of headers and logs: %#', async (given, kept) => {
    const job = expectStatus(await submitNamed(given), 200);
    expect(job.inputs).toMatchObject({ nodes: { name: kept }, samples: { name: 'scan.npy' } });
    expect((await ann.run(job.spec)).inputs).toEqual(job.inputs);
    const { headers } = await ann.get(`/v1/arrays/${job.inputs.nodes.id}`);
    expect(headers.get('content-disposition')).toBe(`attachment; filename="${job.inputs.nodes.id}.npy"`);
    expect(service.output).not.toContain('scan.npy');
  });

  test('may be given for a raw body, and is absent for inline values', async () => {
    const { id, name } = expectStatus(await ann.call('POST', '/v1/arrays?name=a%0Ab.npy', nodes), 201);
    expect(name).toBe('a\uFFFDb.npy');
    const job = await ann.run({ ...small.spec, inputs: { ...small.inline.inputs, nodes: { id } } });
    expect([job.inputs.nodes.name, job.inputs.samples.name]).toEqual([name, undefined]);
  });

  test('does not make a repeated request another one', async () => {
    const headers = { 'idempotency-key': 'files' };
    const { id } = expectStatus(await submitNamed('tmp1.npy', headers), 202);
    expect(expectStatus(await submitNamed('tmp2.npy', headers), 202).id).toBe(id);
  });
});

test('a job says what its inputs were, even once they are gone', async () => {
  const { nodes, samples } = small.files('single');
  const stored = await ann.store({ nodes });
  const job = await ann.run({ ...small.spec, inputs: stored }, { samples });
  expect(job.inputs).toMatchObject({
    nodes: { ...stored.nodes, shape: [60, 2], dtype: 'float64' },
    samples: { ...job.spec.inputs.samples, shape: [60], dtype: 'complex64' },
  });
  await ann.call('DELETE', `/v1/arrays/${stored.nodes.id}`);
  expect((await ann.job(job.id)).inputs).toEqual(job.inputs);
});

test('a call says which columns of a table it used, as a job does', async () => {
  const rows = Array.from({ length: 12 }, (_, row) => `${row + Math.sin(row) / 3},${row === 5 ? '' : Math.cos(row)}`);
  const parts = {
    spec: JSON.stringify({ operation: 'periodogram', frequencies: { max: 1 } }),
    data: Buffer.from(['time,flux', ...rows].join('\n')),
  };
  for (const path of ['/v1/calls', '/v1/jobs']) {
    expect(expectStatus(await ann.call('POST', path, formOf(parts), wait), 200).inputs).toMatchObject({
      times: { columns: ['time'], table: { rows: { read: 12, used: 11, unmeasured: 1 } } },
      values: { columns: ['flux'] },
    });
  }
});

test("a key's batches are listed, newest first, a page at a time", async () => {
  const ids: string[] = [];
  for (let count = 1; count <= 3; count++) ids.unshift((await bob.acceptBatch(Array(count).fill(small.inline))).id);
  expectStatus(await submitBatch(ann, {}), 202);
  const { jobs: _, next: __, ...oldest } = await bob.endedBatch(ids[2]);
  const first = expectStatus(await bob.get('/v1/batches?limit=2'), 200);
  expect(first.batches).toMatchObject([
    { id: ids[0], total: 3 },
    { id: ids[1], total: 2 },
  ]);
  expect((await bob.get(`/v1/batches?limit=2&cursor=${first.next}`)).body).toEqual({ batches: [oldest], next: null });
});

describe('a job that is run again', () => {
  test('keeps its inputs when the first is deleted, and they go with the last', async () => {
    const first = await ann.run(small.spec, small.files());
    const second = await ann.run({ ...first.spec, sign: -1 });
    await deleteJob(first);
    expect(await statusOfArray(first.outputs.coefficients)).toBe(404);
    const third = await ann.run({ ...second.spec, sign: 1 });
    expectClose(await ann.output(second), small.exact(-1));
    expectClose(await ann.output(third), small.exact());
    await deleteJob(second);
    expect(await statusOfArray(first.inputs.nodes)).toBe(200);
    await deleteJob(third);
    expect(await statusOfArray(first.inputs.nodes)).toBe(404);
    await until(() => !service.files().some((name) => name.includes(first.inputs.samples.id)));
    expectProblem(await ann.submit(first.spec), 422, 'array_not_found', /^inputs\./);
  });

  test('takes nothing from the first when it is deleted itself, nor a stored array from anyone', async () => {
    const { nodes, samples } = small.files();
    const first = await ann.run({ ...small.spec, inputs: await ann.store({ nodes }) }, { samples });
    await deleteJob(await ann.run(first.spec));
    expect(await statusOfArray(first.inputs.samples)).toBe(200);
    await deleteJob(first);
    expect(await statusOfArray(first.inputs.samples)).toBe(404);
    expect(await statusOfArray(first.inputs.nodes)).toBe(200);
  });

  test('can mend one that failed', async () => {
    const nodes = { ...small.nodes, real: small.nodes.real.map((node) => node + 3) };
    const refusal = await ann.submit({ ...small.spec, inputs: { ...small.inline.inputs, nodes } }, undefined, wait);
    const failed = await ann.job(expectStatus(refusal, 422).jobId);
    expectClose(await ann.output(await ann.run({ ...failed.spec, units: 'cycles' })), small.exact());
  });
});
