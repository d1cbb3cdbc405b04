import { beforeAll, expect, test } from 'vitest';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { encodeNpy } from '../../src/arrays/values.js';
import { type Caller, expectProblem, expectStatus, formOf } from '../support/caller.js';
import { type Service, startCluster, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';

let api: Service;
let caller: Caller;
beforeAll(async () => {
  api = await (await startCluster()).api({ NFFT_MAX_ARRAY_BYTES: '20MB', NFFT_MAX_JSON_BYTES: '1MB' });
  caller = api.caller;
});

const file = encodeNpy({ shape: [2, 2], real: [1, 2, 3, Number.NaN], imag: [5, 6, 7, 8] }, 'single');
const large = encodeNpy({ shape: [1_100_000], real: Float64Array.from({ length: 1_100_000 }, (_, i) => i) });
const post = (body: unknown, headers = {}) => caller.call('POST', '/v1/arrays', body, headers);
const pathOf = async (bytes: Buffer) => `/v1/arrays/${expectStatus(await post(bytes), 201).id}`;

test.each(['application/x-npy', 'application/x-www-form-urlencoded', 'application/json', undefined])(
  'a raw body of type %s',
  async (type) => {
    const answer = await post(file, type && { 'content-type': type });
    expect(expectStatus(answer, 201)).toMatchObject({ shape: [2, 2], dtype: 'complex64' });
    expect(Date.parse(answer.body.expiresAt) - Date.now()).toBeCloseTo(24 * 3600e3, -6);
    expect((await caller.get(answer.headers.get('location') ?? '')).bytes).toEqual(file);
  },
);

test('a form of several megabytes arrives whole', async () => {
  const { id } = expectStatus(await post(formOf({ file: large })), 201);
  expect((await caller.get(`/v1/arrays/${id}`)).bytes.equals(large)).toBe(true);
});

test('a header that comes a byte at a time', async () => {
  const { outgoing, answer } = rawRequest(`${api.url}/v1/arrays`, 'POST', { 'content-type': 'application/x-npy' });
  for (const byte of file) await new Promise((resolve) => outgoing.write(Buffer.of(byte), resolve));
  outgoing.end();
  expect(await answer).toMatchObject({ status: 201, body: { shape: [2, 2] } });
});

test('JSON, for small arrays', async () => {
  const path = await pathOf(file);
  const values = { real: [1, 2, 3, null], imag: [5, 6, 7, 8] };
  expect((await caller.get(`${path}?format=json`)).body).toMatchObject(values);
  expect((await caller.get(path, { accept: 'application/x-npy;q=0.5, application/json' })).body).toMatchObject(values);
  expectProblem(await caller.get(`${await pathOf(large)}?format=json`), 413, 'too_large', /read it as .npy/);
});

test('ranges', async () => {
  const path = await pathOf(file);
  expect((await caller.call('HEAD', path)).headers.get('content-length')).toBe('160');
  const tail = await caller.get(path, { range: 'bytes=-8' });
  expect([tail.status, tail.headers.get('content-range'), tail.bytes]).toEqual([
    206,
    'bytes 152-159/160',
    file.subarray(-8),
  ]);
  expect((await caller.get(path, { range: 'bytes=6-999' })).bytes).toEqual(file.subarray(6));
  expectProblem(await caller.get(path, { range: 'bytes=160-' }), 416, 'range_not_satisfiable');
});

test('deleting removes the file', async () => {
  const path = await pathOf(file);
  expectStatus(await caller.call('DELETE', path), 204);
  expectProblem(await caller.get(path), 404, 'not_found');
  expectProblem(await caller.call('DELETE', path), 404, 'not_found');
  await until(() => !api.files().includes(`${path.slice(-36)}.npy`));
});

test('what is refused leaves no file', async () => {
  const before = api.files();
  expectProblem(await post(large.subarray(0, -1)), 400, 'invalid_array', /truncated/);
  expectProblem(await post(Buffer.concat([file, file])), 400, 'invalid_array', /goes on after its array/);
  expectProblem(await post(formOf({ a: file, b: file })), 400, 'bad_request', /one part/);
  expectProblem(await post(Buffer.alloc(0)), 400, 'invalid_array', /no bytes/);
  expect(api.files()).toEqual(before);
});

test('an array past the limit is refused from its header alone', async () => {
  const { outgoing, answer } = rawRequest(`${api.url}/v1/arrays`, 'POST', { 'content-type': 'application/x-npy' });
  outgoing.write(encodeNpyHeader({ descr: '<f8', shape: [1e9], fortranOrder: false }));
  expect(await answer).toMatchObject({
    status: 413,
    body: { detail: expect.stringContaining('NFFT_MAX_ARRAY_BYTES') },
  });
  outgoing.destroy();
});

test('JSON past the limit is refused, as a body and as a part', async () => {
  const spec = { operation: 'x'.repeat(5e6) };
  expectProblem(await caller.submit(spec), 413, 'too_large', /NFFT_MAX_JSON_BYTES/);
  expectProblem(await caller.submit(spec, {}), 413, 'too_large', /NFFT_MAX_JSON_BYTES/);
});

test.each([
  ['application/x-npy', ''],
  ['multipart/form-data; boundary=b', '--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n'],
])('a caller that hangs up in an upload of %s leaves no file', async (type, opening) => {
  const newFiles = api.watchFiles();
  const { outgoing } = rawRequest(`${api.url}/v1/arrays`, 'POST', { 'content-type': type });
  outgoing.write(Buffer.concat([Buffer.from(opening), large.subarray(0, 100_000)]));
  await until(() => newFiles().length > 0);
  outgoing.destroy();
  await until(() => newFiles().length === 0);
});
