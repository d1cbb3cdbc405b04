/** What S3 servers other than AWS do, on a mock that refuses checksums and answers 404 to a needless delete. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { expectProblem, expectStatus } from '../support/caller.js';
import { MockS3 } from '../support/mock-s3.js';
import { expectRefusal, type Service, scratchFolder, startCluster, until } from '../support/processes.js';
import { transform } from '../support/transforms.js';

const s3 = new MockS3();
const file = transform().files().nodes;
let cluster: Awaited<ReturnType<typeof startCluster>>;
let api: Service;

beforeAll(async () => {
  const profile = join(scratchFolder(), 'config');
  writeFileSync(profile, '[default]\nregion = lab-north-1\n');
  cluster = await startCluster({
    NFFT_STORE_URL: 's3://lab/nfft',
    NFFT_S3_ENDPOINT: await s3.listen(),
    AWS_CONFIG_FILE: profile,
    AWS_SHARED_CREDENTIALS_FILE: profile,
    AWS_ACCESS_KEY_ID: 'test-id',
    AWS_SECRET_ACCESS_KEY: 'test-secret',
  });
  api = await cluster.api();
});

afterAll(() => s3.close());

async function store(bytes = file) {
  const { id } = (await api.caller.store({ bytes })).bytes;
  return { path: `/v1/arrays/${id}`, key: `nfft/${id}.npy` };
}

function deny(denies: MockS3['denies']) {
  s3.denies = denies;
  onTestFinished(() => {
    s3.denies = () => false;
  });
}

test("requests are signed for the profile's region", () => {
  expect([...s3.regions]).toEqual(['lab-north-1']);
});

test('arrays of one part and of several are stored without checksums', async () => {
  for (const bytes of [file, encodeNpy({ shape: [1.1e6], real: new Float64Array(1.1e6).fill(7) })]) {
    expect((await api.caller.get((await store(bytes)).path)).bytes.equals(bytes)).toBe(true);
  }
});

test('neither a key that is gone nor one that is protected jams the later deletes', async () => {
  const redis = new Redis(cluster.settings.NFFT_REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const [gone, locked, ...others] = await Promise.all(Array.from({ length: 40 }, () => store()));
  s3.objects.delete(gone.key);
  expectStatus(await api.caller.call('DELETE', gone.path), 204);
  await until(async () => (await redis.scard('{nfft}:trash')) === 0, 30_000);

  deny((method, key) => method === 'DELETE' && key === locked.key);
  for (const { path } of [locked, ...others]) await api.caller.call('DELETE', path);
  await until(() => others.every(({ key }) => !s3.objects.has(key)));
  await api.printed(/Deleted arrays still take room.*The mock says AccessDenied/);
});

test('a bucket that can only be read is not ready, and each error names its cause', async () => {
  deny((method) => method === 'PUT');
  await until(async () => (await api.caller.get('/readyz')).body.code === 'store_unavailable', 30_000);
  expectProblem(await api.caller.call('POST', '/v1/arrays', file), 503, 'store_unavailable', /AccessDenied, HTTP 403/);
  await expectRefusal(
    'worker',
    cluster.settings,
    /Cannot use the store s3:\/\/lab\/nfft\/: The mock says AccessDenied/,
  );
});

test('80 slow downloads stall nothing else', async () => {
  const { path, key } = await store();
  s3.slow.add(key);
  const downloads = Array.from({ length: 80 }, () => get(api.url + path, { agent: false }));
  onTestFinished(() => {
    for (const download of downloads) download.on('error', () => {}).destroy();
  });
  const answers = await Promise.all(downloads.map((download) => once(download, 'response')));
  expect(answers.map(([{ statusCode }]) => statusCode)).toEqual(Array(80).fill(200));
  expect((await api.caller.get((await store()).path)).bytes).toEqual(file);
});
