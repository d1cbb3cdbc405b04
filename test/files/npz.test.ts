import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { npzOf } from '../clients/samples.js';
import { expectProblem } from '../support/caller.js';
import { type Service, start } from '../support/processes.js';

let service: Service;

beforeAll(async () => {
  service = await start('serve', { NFFT_MAX_STORED_BYTES: '4MiB' });
});

const store = (members: Record<string, Buffer>) => service.caller.call('POST', '/v1/arrays', npzOf(members));

test('an index that would fill the memory is refused', async () => {
  const members = Array.from({ length: 20 }, (_, at) => [String(at).padEnd(60_000, 'x'), Buffer.alloc(0)]);
  expectProblem(await store(Object.fromEntries(members)), 413, 'too_large', /names and comments/);
});

test('a file past the quota is not kept on the disk to be unpacked', async () => {
  const before = service.files();
  expectProblem(await store({ a: randomBytes(2 ** 22), b: Buffer.alloc(0) }), 429, 'storage_quota');
  expect(service.files()).toEqual(before);
});
