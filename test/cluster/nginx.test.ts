/** The service behind docker/nginx.conf. The tests share one job, which waits for a worker until the last of them. */
import { beforeAll, describe, expect, test } from 'vitest';
import { maxWaitSeconds } from '../../src/api/waiting.js';
import { encodeNpy } from '../../src/arrays/values.js';
import { Client } from '../../src/index.js';
import { Caller, expectStatus } from '../support/caller.js';
import { nginx, nginxConfig, startNginx } from '../support/nginx.js';
import { type Service, startCluster, until } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { expectClose, transform } from '../support/transforms.js';

describe.skipIf(!nginx)('behind nginx', () => {
  const problem = transform();
  const large = encodeNpy({ shape: [1e6], real: new Float64Array(1e6).map((_, index) => index) });
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  let api: Service;
  let caller: Caller;
  let jobId: string;

  beforeAll(async () => {
    cluster = await startCluster();
    api = await cluster.api();
    caller = new Caller(await startNginx(api.url));
    jobId = await caller.accept(problem.spec, problem.files());
  });

  test.each([{ 'content-length': large.length }, { 'transfer-encoding': 'chunked' }])(
    'a large upload reaches the store while it is still being sent, with %o',
    async (headers) => {
      const newFiles = api.watchFiles();
      const { outgoing, answer } = rawRequest(`${caller.url}/v1/arrays`, 'POST', headers);
      outgoing.write(large.subarray(0, -8));
      await until(() => newFiles().length > 0);
      outgoing.end(large.subarray(-8));
      expect((await caller.get(`/v1/arrays/${(await answer).body.id}`)).bytes.equals(large)).toBe(true);
    },
  );

  test('every Location leads back through the proxy', async () => {
    const bodies = { jobs: problem.inline, batches: { jobs: [problem.inline] }, arrays: large };
    for (const [kind, body] of Object.entries(bodies)) {
      const made = await caller.call('POST', `/v1/${kind}`, body);
      expect(new URL(made.headers.get('location')!, caller.url).href).toBe(`${caller.url}/v1/${kind}/${made.body.id}`);
      await until(() => api.output.includes(`Id":"${made.body.id}"`));
    }
  });

  test('the OpenAPI document names the prefix', async () => {
    expect((await caller.get('/openapi.json')).body.servers).toEqual([{ url: '/nfft' }]);
  });

  test('a service without keys is not opened to other hosts', async () => {
    const { outgoing, answer } = rawRequest(`${caller.url}/v1/jobs`, 'GET', { host: 'lab.example' });
    outgoing.end();
    expect((await answer).body.code).toBe('forbidden_host');
  });

  test("a wait outlasts nginx's own timeout", async () => {
    expect(expectStatus(await caller.get(`/v1/jobs/${jobId}`, { prefer: 'wait=2' }), 200).status).toBe('queued');
    expect(Number(nginxConfig.match(/proxy_read_timeout (\d+)s/)![1])).toBeGreaterThan(maxWaitSeconds);
  });

  test('events arrive as they happen, and the client fetches the result', async () => {
    const events = (await fetch(`${caller.url}/v1/jobs/${jobId}/events`)).body!.pipeThrough(new TextDecoderStream());
    let [text, worker] = ['', undefined as Promise<Service> | undefined];
    for await (const piece of events) {
      text += piece;
      worker ??= cluster.worker();
    }
    await worker;
    expect(text).toMatch(/"status":"queued".*"status":"completed"/s);
    const { data, shape } = await new Client({ url: `${caller.url}/` }).result<'adjoint'>({ id: jobId });
    const part = (offset: number) => data.filter((_, at) => at % 2 === offset);
    expectClose({ shape, real: part(0), imag: part(1) }, problem.exact());
  });
});
