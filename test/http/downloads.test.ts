import { once } from 'node:events';
import { readdirSync, readlinkSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { Client } from '../../src/index.js';
import { expectProblem, expectStatus } from '../support/caller.js';
import { type Service, scratchFolder, startCluster, until } from '../support/processes.js';

let api: Service;
beforeAll(async () => {
  api = await (await startCluster()).api();
});

// Far more than the sockets hold, and no two pieces alike.
const count = 5_000_003;
const large = encodeNpy({ shape: [count], real: new Float64Array(count).map((_, index) => index) });

async function stored() {
  const { id } = expectStatus(await api.caller.call('POST', '/v1/arrays', large), 201);
  return { path: `/v1/arrays/${id}`, file: join(api.settings.NFFT_DATA_DIR, 'arrays', `${id}.npy`) };
}

async function begin(path: string) {
  const [response] = await once(get(api.url + path, { agent: false }), 'response');
  return response;
}

async function readSlowly(path: string) {
  const pieces = [];
  for await (const piece of await begin(path)) if (pieces.push(piece) % 16 === 1) await sleep(5);
  return Buffer.concat(pieces);
}

function openFiles() {
  const folder = `/proc/${api.child.pid}/fd`;
  return readdirSync(folder).flatMap((name) => {
    try {
      return readlinkSync(join(folder, name));
    } catch {
      return [];
    }
  });
}

test('slow readers side by side each get every byte, and each download is logged', async () => {
  const { path } = await stored();
  for (const bytes of await Promise.all([path, path, path].map(readSlowly))) expect(bytes.equals(large)).toBe(true);
  const logged = () => api.records.filter(({ method, arrayId }) => method === 'GET' && path.endsWith(arrayId));
  await until(() => logged().length === 3);
});

test('a range of several pieces, with the headers of any other answer', async () => {
  const { status, headers, bytes } = await api.caller.get((await stored()).path, { range: 'bytes=1000003-7000001' });
  expect([status, headers.get('x-content-type-options')]).toEqual([206, 'nosniff']);
  expect(bytes.equals(large.subarray(1_000_003, 7_000_002))).toBe(true);
});

test('a reader who hangs up leaves no file open', async () => {
  const { path, file } = await stored();
  const response = await begin(path);
  expect(openFiles()).toContain(file);
  response.destroy();
  await until(() => !openFiles().includes(file));
  expect(api.output).not.toMatch(/garbage collection/);
});

test('a file that is cut short breaks the connection, and one that is empty or gone is an error', async () => {
  const { path, file } = await stored();
  truncateSync(file, 3_000_000);
  await expect(readSlowly(path)).rejects.toThrow(/aborted/);
  await api.printed(/store failed in mid-download/);
  truncateSync(file, 0);
  expectProblem(await api.caller.get(path), 410, 'array_lost', /missing from the store, or cut short/);
  rmSync(file);
  const answer = await api.caller.get(path, { range: 'bytes=5-' });
  expectProblem(answer, 410, 'array_lost', /missing from the store, or cut short/);
  expect([answer.headers.get('content-range'), answer.headers.get('content-disposition')]).toEqual([null, null]);
});

test('the client sends a large file whole, and names one that shrinks on the way', async () => {
  const client = new Client({ url: api.url });
  const path = join(scratchFolder(), 'large.npy');
  writeFileSync(path, large);
  const { id } = await client.store({ path });
  expect((await api.caller.get(`/v1/arrays/${id}`)).bytes.equals(large)).toBe(true);
  const shrinking = client.store({ path }, { onProgress: () => truncateSync(path, 3_000_000) });
  await expect(shrinking).rejects.toThrow(`${path} shrank`);
});
