import { beforeAll, describe, expect, test } from 'vitest';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import { type Caller, expectProblem, expectStatus, formOf, wait } from '../support/caller.js';
import { backend, type Service, start } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

let service: Service;
let caller: Caller;
beforeAll(async () => {
  service = await start('serve');
  caller = service.caller;
});

const small = transform();
/** Large enough that the planner takes the fast method. */
const medium = transform({ modes: [64, 48], count: 3000 });

describe('results', () => {
  const cases = (['forward', 'adjoint'] as const).flatMap((operation) =>
    [[2001], [40, 33], [12, 11, 10]].flatMap((modes) => [
      { operation, modes, precision: 'single' as const, tolerance: 1e-5, dtype: 'complex64' },
      { operation, modes, precision: 'double' as const, tolerance: 1e-6, dtype: 'complex128' },
    ]),
  );
  test.each(cases)('$operation $modes in $precision', async ({ operation, modes, precision, tolerance, dtype }) => {
    const problem = transform({ operation, modes, count: 1500, batch: [2] });
    const job = await caller.run(problem.spec, problem.files(precision));
    expect(job).toMatchObject({ device: { backend }, settings: { precision, tolerance }, attempts: 1 });
    const output = await caller.output(job);
    expect(output.dtype).toBe(dtype);
    expectClose(output, problem.exact(), tolerance);
  });

  test('inline inputs, and the output as JSON', async () => {
    const job = await caller.run(small.inline);
    const answer = await caller.get(`/v1/arrays/${job.outputs.coefficients.id}`, { accept: 'application/json' });
    expectClose(expectStatus(answer, 200), small.exact());
  });

  test('stored, inline and uploaded inputs in one job, with the spec last and as a file', async () => {
    const weights = { shape: [60], real: Array(60).fill(-2) };
    const spec = { ...small.spec, inputs: { ...(await caller.store({ nodes: small.files().nodes })), weights } };
    const form = formOf({ samples: small.files().samples, spec: Buffer.from(`\uFEFF${JSON.stringify(spec)}`) });
    const job = expectStatus(await caller.call('POST', '/v1/jobs', form, wait), 200);
    const { shape, real, imag } = small.exact();
    expectClose(await caller.output(job), { shape, real: real.map((x) => -2 * x), imag: imag.map((x) => -2 * x) });
  });

  test("one job's output is the next one's input", async () => {
    const first = await caller.run(small.inline);
    const inputs = { nodes: first.spec.inputs.nodes, coefficients: { id: first.outputs.coefficients.id } };
    const samples = await caller.output(await caller.run({ operation: 'forward', method: 'direct', inputs }));
    // The adjoint identity: <A Aᴴ f, f> = ‖Aᴴ f‖².
    const { real, imag } = small.exact();
    const energy = real.reduce((sum, x, k) => sum + x ** 2 + imag[k] ** 2, 0);
    const product = small.data.real.reduce(
      (sum, x, j) => sum + x * samples.real[j] + small.data.imag[j] * (samples.imag?.[j] ?? 0),
      0,
    );
    expect(product / energy).toBeCloseTo(1, 5);
  });

  test('big-endian nodes in Fortran order, in radians, with the other sign', async () => {
    const columns = Float64Array.from(
      { length: 120 },
      (_, i) => 2 * Math.PI * small.nodes.real[(i % 60) * 2 + Math.floor(i / 60)],
    );
    const header = encodeNpyHeader({ descr: '>f8', shape: [60, 2], fortranOrder: true });
    const nodes = Buffer.concat([header, Buffer.from(columns.buffer).swap64()]);
    const job = await caller.run({ ...small.spec, units: 'radians', sign: -1 }, { ...small.files(), nodes });
    expectClose(await caller.output(job), small.exact(-1));
  });

  test('modeOrder fft starts at mode 0', async () => {
    const line = transform({ modes: [5] });
    const { shape, real, imag } = line.exact();
    const shifted = (values: Float64Array) => [2, 3, 4, 0, 1].map((k) => values[k]);
    const job = await caller.run({ ...line.inline, modeOrder: 'fft' });
    expectClose(await caller.output(job), { shape, real: shifted(real), imag: shifted(imag) });
  });

  test('no nodes', async () => {
    const adjoint = await caller.output(await caller.run(transform({ count: 0 }).inline));
    expect([...adjoint.real]).toEqual(Array(12 * 9).fill(0));
    const forward = await caller.output(await caller.run(transform({ operation: 'forward', count: 0 }).inline));
    expect(forward.shape).toEqual([0]);
  });

  test('timings and a measured error, and no second sort of stored nodes', async () => {
    const spec = { ...medium.spec, inputs: await caller.store(medium.files()), verify: 50, tolerance: 1e-9 };
    const first = await caller.run(spec);
    expect(Object.keys(first.timings)).toEqual(
      expect.arrayContaining(['queue', 'load', 'fft', 'convolution', 'store', 'total']),
    );
    expect(first.timings.total).toBeGreaterThan(first.timings.queue + first.timings.convolution);
    expect(first.report.measuredError).toBeGreaterThan(0);
    expect(first.report.measuredError).toBeLessThan(1e-9);
    const second = await caller.run(spec);
    expect([first.settings.cached, second.settings.cached]).toEqual([false, true]);
    expect([second.timings.sort, second.timings.plan]).toEqual([undefined, undefined]);
    expectClose(await caller.output(second), medium.exact(), 1e-9);
  });
});

describe('ways to answer', () => {
  test('202 with a Location to wait on', async () => {
    const answer = await caller.submit(small.spec, small.files());
    expect(expectStatus(answer, 202)).toMatchObject({ status: 'queued', outputs: {}, error: null });
    const job = expectStatus(await caller.get(answer.headers.get('location') ?? '', wait), 200);
    expectClose(await caller.output(job), small.exact());
  });

  test("the output's bytes, with Server-Timing", async () => {
    const answer = await caller.submit(small.spec, small.files(), { ...wait, accept: 'application/x-npy' });
    expectStatus(answer, 200);
    expect(answer.headers.get('server-timing')).toMatch(/total;dur=[\d.]+/);
    expectClose(decodeNpy(answer.bytes), small.exact());
  });
});

describe('refusals', () => {
  const withValue = (name: 'nodes' | 'data', index: number, value: number) =>
    encodeNpy({ ...small[name], real: small[name].real.with(index, value) });

  test.each([
    ['NaN samples', {}, { samples: withValue('data', 17, Number.NaN) }, 422, 'non_finite_input', /samples.*17/],
    [
      'infinite nodes',
      {},
      { nodes: withValue('nodes', 14, Number.POSITIVE_INFINITY) },
      422,
      'non_finite_input',
      /nodes.*7/,
    ],
    ['nodes in other units', {}, { nodes: withValue('nodes', 14, 3) }, 422, 'node_out_of_range', /units/],
    [
      'complex nodes',
      {},
      { nodes: encodeNpy({ ...small.nodes, imag: small.nodes.real }) },
      422,
      'invalid_input',
      /^inputs.nodes/,
    ],
    [
      'shapes that disagree',
      {},
      { samples: encodeNpy({ shape: [2], real: [1, 2] }) },
      422,
      'shape_mismatch',
      /^inputs.samples/,
    ],
    ['an unknown field', { eps: 1 }, {}, 400, 'invalid_spec', /^eps: unknown field/],
    ['an unknown part', {}, { sample: small.files().samples }, 400, 'invalid_spec', /^sample: unknown part/],
    ['an input given twice', { inputs: { nodes: small.nodes } }, {}, 400, 'invalid_spec', /^inputs.nodes: .*both/],
    [
      'a truncated file',
      {},
      { samples: small.files().samples.subarray(0, -1) },
      400,
      'invalid_array',
      /^inputs.samples: .*truncated/,
    ],
    ['an empty file', {}, { samples: Buffer.alloc(0) }, 400, 'invalid_array', /^inputs.samples: .*no bytes/],
    ['a tolerance out of reach', { tolerance: 1e-15 }, {}, 422, 'tolerance_unreachable', /1e-13/],
    ['more than any memory', { modes: [40_000, 40_000] }, {}, 422, 'out_of_memory', /^modes/],
    [
      'a grid that does not fit',
      { modes: [10_000, 10_000], window: { kind: 'gaussian' } },
      {},
      422,
      'out_of_memory',
      /memory/,
    ],
    ['a missing array', { inputs: { weights: { id: '../x' } } }, {}, 422, 'array_not_found', /^inputs.weights/],
    [
      'a back end that no worker has',
      { backend: backend === 'cpu' ? 'cuda' : 'cpu' },
      {},
      422,
      'no_worker',
      /^backend/,
    ],
  ])('%s', async (_name, fields, files, status, code, detail) => {
    expectProblem(
      await caller.submit({ ...small.spec, ...fields }, { ...small.files(), ...files }, wait),
      status,
      code,
      detail,
    );
  });

  test('an error found after the 202 is in the job', async () => {
    const id = await caller.accept(small.spec, { ...small.files(), samples: withValue('data', 0, Number.NaN) });
    expect(await caller.ended(id)).toMatchObject({
      status: 'failed',
      outputs: {},
      error: { code: 'non_finite_input', field: 'inputs.samples' },
    });
  });

  test.each([
    ['application/json', '{"operation":', 400, 'invalid_json'],
    ['application/json', '[]', 400, 'invalid_spec'],
    ['application/json', '', 400, 'invalid_spec'],
    ['application/x-www-form-urlencoded', '{}', 415, 'unsupported_media_type'],
    ['multipart/form-data', 'x', 400, 'bad_request'],
    [
      'multipart/form-data; boundary=b',
      '--b\r\nContent-Disposition: form-data; name="spec"\r\n\r\n{',
      400,
      'bad_request',
    ],
    ['multipart/form-data; boundary=b', '--b--\r\n', 400, 'invalid_spec'],
  ])('a body of %s: %j', async (type, body, status, code) => {
    expectProblem(await caller.call('POST', '/v1/jobs', Buffer.from(body), { 'content-type': type }), status, code);
  });

  test('a refusal early in a large upload still arrives, and leaves no file', async () => {
    const before = service.files();
    const files = { nodes: small.files().nodes, samples: Buffer.alloc(30e6, 'text') };
    expectProblem(await caller.submit(small.spec, files), 400, 'invalid_array', /^inputs.samples/);
    expectProblem(await caller.submit({ ...small.spec, modes: [4] }, small.files()), 422, 'shape_mismatch');
    expect(service.files()).toEqual(before);
  });

  test('unknown jobs, routes and methods', async () => {
    expectProblem(await caller.get('/v1/jobs/meta'), 404, 'not_found', /no job "meta"/);
    expectProblem(await caller.get('/v1/nothing'), 404, 'not_found');
    expectProblem(await caller.get('/v1/jobs/%zz'), 400, 'bad_request');
    expectProblem(await caller.call('PUT', '/v1/jobs'), 405, 'method_not_allowed');
  });

  test('the same worker lives through them all', async () => {
    expectClose(await caller.output(await caller.run(small.inline)), small.exact());
    expect(service.records.filter(({ msg }) => msg === 'worker ready')).toHaveLength(1);
  });
});

describe('status', () => {
  test('health, readiness and workers', async () => {
    expectStatus(await caller.get('/healthz'), 200);
    expectStatus(await caller.get('/readyz'), 200);
    expect(await caller.workers()).toMatchObject([
      { backend, settings: { CUT_OFF: 6 }, stats: { memoryBytes: 2 ** 31 } },
    ]);
  });

  test('metrics', async () => {
    await caller.run(small.inline);
    const text = (await caller.get('/metrics')).bytes.toString();
    expect(text).toMatch(/^nfft_queue_depth\{backend="auto"\} 0$/m);
    expect(text).toMatch(/^nfft_job_step_seconds_count\{.*step="total"\} [1-9]/m);
    expect(text).toMatch(/^nfft_worker_memory_limit_bytes\{.*\} 2147483648$/m);
    expect(text).toMatch(/^nfft_plan_cache_hits_total\{/m);
  });

  test("the API's and the worker's log lines carry the request and job ids", async () => {
    const answer = await caller.submit(small.inline, undefined, wait);
    const ids = { reqId: answer.headers.get('x-request-id'), jobId: answer.body.id };
    await service.printed(new RegExp(`${ids.jobId}[^]*${ids.jobId}`));
    for (const msg of ['request', 'job completed'])
      expect(service.records).toContainEqual(expect.objectContaining({ ...ids, msg }));
  });
});

test('an array that earlier jobs used is refused by its field once it is deleted', async () => {
  const inputs = await caller.store(small.files());
  await caller.run({ ...small.spec, inputs });
  expectStatus(await caller.call('DELETE', `/v1/arrays/${inputs.samples.id}`), 204);
  const before = (await caller.get('/v1/jobs?limit=1')).body.jobs;
  const spec = { ...small.spec, inputs: { samples: inputs.samples } };
  expectProblem(await caller.submit(spec, { nodes: small.files().nodes }), 422, 'array_not_found', /^inputs.samples/);
  expect((await caller.get('/v1/jobs?limit=1')).body.jobs).toEqual(before);
});
