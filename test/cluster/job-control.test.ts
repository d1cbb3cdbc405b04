import { beforeAll, describe, expect, test } from 'vitest';
import { type Caller, expectProblem, expectStatus, formOf, wait } from '../support/caller.js';
import { faults, release, untilRunning, withFaults } from '../support/faults.js';
import { type Service, start, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

let service: Service;
let caller: Caller;
beforeAll(async () => {
  service = await start('serve', withFaults);
  caller = service.caller;
});

const small = transform();
const held = { ...small.inline, ...faults.hold };

/** Keeps the one worker busy during `work`. */
async function whileBusy<Result>(work: () => Promise<Result>) {
  const id = await caller.accept(held);
  await untilRunning(caller, id);
  return work().finally(() => caller.cancel(id));
}

describe('cancel and delete', () => {
  test('a queued job never runs', async () => {
    const id = await whileBusy(
      async () => expectStatus(await caller.cancel(await caller.accept(small.inline)), 200).id,
    );
    await caller.run(small.inline);
    expect(await caller.job(id)).toMatchObject({ status: 'canceled', attempts: 0, outputs: {} });
    const asForm = { 'content-type': 'application/x-www-form-urlencoded' };
    expectStatus(await caller.call('POST', `/v1/jobs/${id}/cancel`, Buffer.alloc(0), asForm), 200);
  });

  test('a caller who waits hears of the cancel', async () => {
    const waiting = caller.submit(held, undefined, wait);
    const { id } = await until(async () => (await caller.get('/v1/jobs?status=running')).body.jobs[0]);
    await caller.cancel(id);
    expectProblem(await waiting, 409, 'canceled');
  });

  test('a completed job cannot be canceled', async () => {
    expectProblem(await caller.cancel((await caller.run(small.inline)).id), 409, 'job_finished');
  });

  test("deleting a job takes its own arrays, but not stored ones or another job's input", async () => {
    const stored = await caller.store({ nodes: small.files().nodes });
    const first = await caller.run({ ...small.spec, inputs: stored }, { samples: small.files().samples });
    const [sent, output] = [first.spec.inputs.samples.id, first.outputs.coefficients.id];
    const second = await whileBusy(async () => {
      const id = await caller.accept(first.spec);
      expectStatus(await caller.call('DELETE', `/v1/jobs/${first.id}`), 204);
      expectStatus(await caller.get(`/v1/arrays/${output}`), 404);
      expectStatus(await caller.get(`/v1/arrays/${sent}`), 200);
      return id;
    });
    expectClose(await caller.output(await caller.ended(second)), small.exact());
    expectStatus(await caller.get(`/v1/jobs/${first.id}`), 404);
    expectStatus(await caller.call('DELETE', `/v1/jobs/${second}`), 204);
    expectStatus(await caller.get(`/v1/arrays/${stored.nodes.id}`), 200);
    await until(() => [sent, output].every((id) => !service.files().includes(`${id}.npy`)));
  });

  test('deleting a running job frees the worker and every file', async () => {
    const before = service.files();
    const id = await caller.accept(held);
    await untilRunning(caller, id);
    expectStatus(await caller.call('DELETE', `/v1/jobs/${id}`), 204);
    await service.printed(new RegExp(`${id}.*job dropped`));
    await until(() => service.files().every((name) => before.includes(name)));
  });
});

describe('order and time', () => {
  test('lower priorities run first, equal ones by age, and none counts as 50', async () => {
    const priorities = [90, undefined, 1, 50, 10, 1];
    const batch = await whileBusy(() =>
      caller.acceptBatch(priorities.map((priority) => ({ ...small.inline, priority }))),
    );
    const starts = (await caller.endedBatch(batch.id)).jobs.map(({ timings }) => timings.queue);
    expect([...starts.keys()].sort((a, b) => starts[a] - starts[b])).toEqual([2, 5, 4, 1, 3, 0]);
  });

  test('a deadline ends a queued job and a running one', async () => {
    const queued = await whileBusy(() => caller.submit({ ...small.inline, deadlineMs: 50 }, undefined, wait));
    expectProblem(queued, 504, 'deadline_exceeded', /50 ms/);
    expect(await caller.job(queued.body.jobId)).toMatchObject({ status: 'failed', attempts: 0 });
    expectProblem(await caller.submit({ ...held, deadlineMs: 1500 }, undefined, wait), 504, 'deadline_exceeded');
    await caller.run({ ...small.inline, deadlineMs: 100_000 });
  });

  test('a wait that runs out answers 202, and the job goes on', async () => {
    const answer = await whileBusy(() => caller.submit(small.inline, undefined, { prefer: 'wait=1' }));
    expect(expectStatus(answer, 202).status).toBe('queued');
    expect((await caller.ended(answer.body.id)).status).toBe('completed');
  });
});

describe('Idempotency-Key', () => {
  const keyed = (key: string) => ({ 'idempotency-key': key });

  test('a replay gives the same job, whatever the order of parts, and stores nothing', async () => {
    const first = await caller.submit(small.spec, small.files(), { ...keyed('a'), ...wait });
    const before = service.files();
    const { nodes, samples } = small.files();
    const form = formOf({ samples, nodes, spec: JSON.stringify({ modes: small.spec.modes, operation: 'adjoint' }) });
    expect((await caller.call('POST', '/v1/jobs', form, keyed('a'))).body.id).toBe(first.body.id);
    expect(service.files().filter((name) => !before.includes(name))).toEqual([]);
  });

  test('a changed spec or file is refused', async () => {
    await caller.submit(small.spec, small.files(), keyed('b'));
    expectProblem(
      await caller.submit({ ...small.spec, sign: -1 }, small.files(), keyed('b')),
      422,
      'idempotency_mismatch',
    );
    expectProblem(
      await caller.submit(small.spec, transform({ seed: 2 }).files(), keyed('b')),
      422,
      'idempotency_mismatch',
    );
    expectProblem(
      await caller.call('POST', '/v1/batches', { jobs: [small.inline] }, keyed('b')),
      422,
      'idempotency_mismatch',
    );
  });

  test('racing requests make one job, and one batch', async () => {
    for (const [path, body] of [
      ['/v1/jobs', small.inline],
      ['/v1/batches', { jobs: [small.inline, small.inline] }],
    ] as const) {
      const answers = await Promise.all(Array.from({ length: 8 }, () => caller.call('POST', path, body, keyed(path))));
      expect(new Set(answers.map((answer) => expectStatus(answer, 202).id)).size).toBe(1);
    }
  });

  test('a replay holds after its stored inputs have gone', async () => {
    const spec = { ...small.spec, inputs: await caller.store(small.files()) };
    const first = await caller.submit(spec, undefined, keyed('c'));
    await caller.call('DELETE', `/v1/arrays/${spec.inputs.nodes.id}`);
    expect((await caller.submit(spec, undefined, { ...keyed('c'), ...wait })).body).toMatchObject({
      id: first.body.id,
      status: 'completed',
    });
  });
});

describe('lists', () => {
  async function pages(path: string) {
    const ids: string[] = [];
    for (let cursor = ''; ; ) {
      const { jobs, next } = expectStatus(await caller.get(path + cursor), 200);
      ids.push(...jobs.map(({ id }) => id));
      if (next === null) return ids;
      cursor = `&cursor=${next}`;
    }
  }

  test('pages cover every job once', async () => {
    await whileBusy(async () => {
      const batch = await caller.acceptBatch(Array(7).fill(small.inline));
      const ids = batch.jobs.map(({ id }) => id);
      expect(await pages(`/v1/batches/${batch.id}?limit=3`)).toEqual(ids);
      expect(await pages('/v1/jobs?status=queued&limit=2')).toEqual(ids.toReversed());
      expect(await pages('/v1/jobs?limit=4')).toEqual(await pages('/v1/jobs?limit=1000'));
    });
  });

  test.each(['limit=0', 'limit=x', 'status=done', 'cursor=(1', 'page=2'])('%s is refused', async (query) => {
    expectProblem(await caller.get(`/v1/jobs?${query}`), 400, 'bad_request', new RegExp(`^${query.split('=')[0]}: `));
  });
});

test('events follow a job to its end', async () => {
  const { stream } = await whileBusy(async () => {
    const response = await fetch(`${service.url}/v1/jobs/${await caller.accept(held)}/events`);
    expect(response.headers.get('content-type')).toMatch(/^text\/event-stream/);
    return { stream: response.body as unknown as AsyncIterable<Uint8Array> };
  });
  let text = '';
  for await (const chunk of stream) {
    text += Buffer.from(chunk).toString();
    if (text.includes('event: progress')) release(service);
  }
  const data = (name: string) =>
    [...text.matchAll(new RegExp(`^event: ${name}\ndata: (.*)$`, 'gm'))].map(([, json]) => JSON.parse(json));
  expect(data('status').map(({ status }) => status)).toEqual(['queued', 'running', 'completed']);
  expect(data('progress')[0]).toMatchObject({ total: 1e6 });
});
