import { beforeAll, describe, expect, test } from 'vitest';
import { encodeNpy } from '../../src/arrays/values.js';
import { Caller, expectProblem, expectStatus, wait } from '../support/caller.js';
import { launch, type Service, scratchFolder, startCluster, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { transform } from '../support/transforms.js';

const NFFT_API_KEYS = 'ann:anns-secret,ann:anns-next-secret,bob:bobs-secret';
const small = transform();
const callersOf = ({ url }: Service) => [new Caller(url, 'anns-secret'), new Caller(url, 'bobs-secret')];

describe('without keys', () => {
  let api: Service;
  beforeAll(async () => {
    api = await (await startCluster()).api({ NFFT_UPLOAD_IDLE_SECONDS: 0.5 });
  });

  test.each([
    [{ host: 'localhost:9000' }, 200],
    [{ host: '[::1]:8080', origin: 'http://[::1]:8080' }, 200],
    [{ host: 'nfft.example' }, 403],
    [{ host: '127.0.0.1.example' }, 403],
    [{ origin: 'https://page.example' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
  ])('the headers %j get %i', async (headers, status) => {
    const { outgoing, answer } = rawRequest(`${api.url}/v1/jobs`, 'GET', headers);
    outgoing.end();
    expect((await answer).status).toBe(status);
  });

  test.each(['serve', 'api'])('`nfft %s` does not start on an open address', async (role) => {
    const program = launch(role, { NFFT_HOST: '0.0.0.0', NFFT_DATA_DIR: scratchFolder() });
    expect(await program.exited).toBe(1);
    expect(program.output).toMatch(/needs keys. Set NFFT_API_KEYS/);
  });

  test.each([
    ['/v1/arrays', 'application/x-npy', small.files().nodes.subarray(0, 200)],
    ['/v1/jobs', 'application/json', '{"operation"'],
  ])('an upload to %s that stalls gets 408, and leaves no file', async (path, type, opening) => {
    const { outgoing, answer } = rawRequest(api.url + path, 'POST', { 'content-type': type });
    outgoing.write(opening);
    expect(await answer).toMatchObject({ status: 408, body: { code: 'upload_timeout' } });
    await until(() => api.files().length === 0);
  });

  test('a wait is not a slow upload', async () => {
    expectStatus(await api.caller.submit(small.inline, undefined, { prefer: 'wait=2' }), 202);
  });

  test('with no worker it is alive but not ready', async () => {
    expectStatus(await api.caller.get('/healthz'), 200);
    expectProblem(await api.caller.get('/readyz'), 503, 'not_ready');
  });
});

describe('with keys', () => {
  let api: Service;
  let ann: Caller;
  let bob: Caller;
  beforeAll(async () => {
    const cluster = await startCluster({ NFFT_LOG_LEVEL: 'trace' });
    [api] = await Promise.all([cluster.api({ NFFT_API_KEYS }), cluster.worker()]);
    [ann, bob] = callersOf(api);
  });

  test('only the probes are open', async () => {
    for (const path of ['/healthz', '/readyz']) expectStatus(await api.caller.get(path), 200);
    for (const path of ['/v1/jobs', '/v1/workers', '/metrics'])
      expectProblem(await api.caller.get(path), 401, 'unauthorized');
    const wrong = await new Caller(api.url, 'anns-secre').submit(small.spec, small.files());
    expectProblem(wrong, 401, 'unauthorized');
    expect(wrong.headers.get('www-authenticate')).toBe('Bearer');
  });

  test("a key cannot see, use or change another's things", async () => {
    const batch = await ann.acceptBatch([small.inline]);
    const [job] = (await ann.endedBatch(batch.id)).jobs;
    const [jobPath, arrayPath, batchPath] = [
      `/v1/jobs/${job.id}`,
      `/v1/arrays/${job.outputs.coefficients.id}`,
      `/v1/batches/${batch.id}`,
    ];
    const calls = {
      GET: [jobPath, `${jobPath}/events`, arrayPath, batchPath],
      DELETE: [jobPath, arrayPath],
      POST: [`${jobPath}/cancel`, `${batchPath}/cancel`],
    };
    for (const [method, paths] of Object.entries(calls)) {
      for (const path of paths) expectProblem(await bob.call(method, path), 404, 'not_found');
    }
    await ann.run(job.spec);
    expectProblem(await bob.submit(job.spec), 422, 'array_not_found');
    expect((await bob.get('/v1/jobs')).body.jobs).toEqual([]);
    expect(await new Caller(api.url, 'anns-next-secret').job(job.id)).toEqual(job);
  });

  test('each key has its own idempotency keys', async () => {
    const [first, second] = await Promise.all(
      [ann, bob].map((caller) => caller.submit(small.inline, undefined, { 'idempotency-key': 'k' })),
    );
    expect(expectStatus(first, 202).id).not.toBe(expectStatus(second, 202).id);
  });

  test('no secret reaches the log, even from a URL', async () => {
    await ann.get('/v1/jobs/anns-secret?key=anns-secret');
    await api.caller.get('/anns-secret');
    await api.printed(new RegExp((await ann.get('/v1/workers')).headers.get('x-request-id') ?? ''));
    expect(api.output).not.toMatch(/s-secre/);
  });
});

describe('limits of a key', () => {
  test('queued jobs, stored bytes and rate', async () => {
    const limits = { NFFT_MAX_QUEUED_JOBS: 3, NFFT_MAX_STORED_BYTES: '100kB', NFFT_REQUESTS_PER_MINUTE: 30 };
    const [ann, bob] = callersOf(await (await startCluster()).api({ NFFT_API_KEYS, ...limits }));
    const batch = await ann.acceptBatch([small.inline, small.inline]);
    expectProblem(await ann.call('POST', '/v1/batches', { jobs: [small.inline, small.inline] }), 429, 'queue_quota');
    await bob.acceptBatch([small.inline, small.inline]);
    for (const { id } of batch.jobs) await ann.call('DELETE', `/v1/jobs/${id}`);

    const nearlyAll = encodeNpy({ shape: [12_400], real: new Float64Array(12_400) });
    const { file } = await ann.store({ file: nearlyAll });
    expectProblem(await ann.call('POST', '/v1/arrays', nearlyAll), 429, 'storage_quota', /already holds 99328 /);
    expectProblem(await ann.submit(small.inline), 429, 'storage_quota');
    await ann.call('DELETE', `/v1/arrays/${file.id}`);
    expectProblem(await ann.submit({ ...small.inline, modes: [100, 100] }), 429, 'storage_quota');
    await ann.acceptBatch([small.inline, small.inline, small.inline]);

    const refused = await until(async () => {
      const answer = await ann.get('/v1/jobs');
      return answer.status !== 200 && answer;
    });
    expectProblem(refused, 429, 'rate_limited');
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
    expectStatus(await bob.get('/v1/jobs'), 200);
  });

  test("10,000 urgent jobs of one key do not hold up another's", async () => {
    const cluster = await startCluster();
    const [ann, bob] = callersOf(await cluster.api({ NFFT_API_KEYS }));
    const spec = { ...small.spec, priority: 1, inputs: await ann.store(small.files()) };
    const batch = await ann.acceptBatch(Array(10_000).fill(spec));
    const id = await bob.accept({ ...small.inline, priority: 100 });
    await cluster.worker();
    const { startedAt } = await bob.ended(id);
    const hundredth = await ann.ended(batch.jobs[100].id);
    expect(startedAt <= hundredth.startedAt).toBe(true);
    await ann.call('POST', `/v1/batches/${batch.id}/cancel`);
    const { counts, total } = (await ann.get(`/v1/batches/${batch.id}?limit=0`, wait)).body;
    expect([total, counts.completed + counts.canceled]).toEqual([10_000, 10_000]);
  });
});
