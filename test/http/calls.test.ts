/** `POST /v1/calls`, in each of its forms, beside `POST /v1/jobs`. */
import { beforeAll, describe, expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import { encodeFrame } from '../../src/calls/frames.js';
import { operations } from '../../src/spec/operations/index.js';
import { curveTable, npzOf } from '../clients/samples.js';
import { type Caller, expectProblem, expectStatus, formOf, wait } from '../support/caller.js';
import { framedBody, framedCall, inFrames } from '../support/framed-calls.js';
import { backend, start } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

type Files = Record<string, Buffer>;
const asNpy = { accept: 'application/x-npy' };

let caller: Caller;
beforeAll(async () => {
  ({ caller } = await start('serve', { NFFT_MAX_ARRAY_BYTES: '2GiB' }));
});

const form = (spec: object, files: Files) => formOf({ spec: JSON.stringify(spec), ...files });
const call = (body: unknown, headers = {}, query = '') => caller.call('POST', `/v1/calls${query}`, body, headers);
const vector = (real: number[]) => encodeNpy({ shape: [real.length], real });

const adjoint = transform({ count: 400 });
const forward = transform({ operation: 'forward' });
const random = new Random(1);
const times = Array.from({ length: 80 }, () => 50 * random.uniform());
const matrix = (...shape: [number, number]) =>
  encodeNpy({ shape, real: Array.from({ length: shape[0] * shape[1] }, () => random.uniform()) });
const observation = { uvw: matrix(80, 3), channels: vector([1e9, 2e9]) };
const examples: Record<string, [object, Files]> = {
  forward: [forward.spec, forward.files('single')],
  adjoint: [adjoint.spec, adjoint.files()],
  normal: [{}, forward.files()],
  inverse: [{ modes: [5, 4], iterations: 5 }, adjoint.files()],
  density: [{ modes: [12, 9] }, { nodes: adjoint.files().nodes }],
  image: [
    { modes: [12, 9], pixelSize: 0.05 },
    { ...observation, visibilities: matrix(80, 2) },
  ],
  predict: [{ pixelSize: 0.05 }, { ...observation, image: matrix(12, 9) }],
  type3: [{}, { ...transform({ modes: [9] }).files(), targets: vector([-3.5, 0, 2.25]) }],
  periodogram: [
    { frequencies: { max: 3 }, power: true },
    { times: vector(times), values: vector(times.map((time) => Math.sin(7 * time) + random.uniform())) },
  ],
};

test.each(operations.map(({ name }) => name))('%s gives what its job gives, in every form', async (operation) => {
  const [options, files] = examples[operation];
  const spec = { ...options, operation };
  const job = await caller.run(spec, files);
  const json = expectStatus(await call(form(spec, files)), 200);
  const framed = await framedCall(caller, spec, files);
  const npy = await call(form(spec, files), asNpy);
  const tolerance = operation === 'forward' ? 1e-6 : 1e-9;

  expectStatus(npy, 200);
  expectClose(decodeNpy(npy.bytes), await caller.output(job), tolerance);
  expect(npy.headers.get('server-timing')).toMatch(/total;dur=[\d.]+/);
  for (const { outputs } of [json, framed]) expect(Object.keys(outputs)).toEqual(Object.keys(job.outputs));
  for (const [name, { id, shape, dtype }] of Object.entries<{ id: string; shape: number[]; dtype: string }>(
    job.outputs,
  )) {
    const expected = decodeNpy((await caller.get(`/v1/arrays/${id}`)).bytes);
    for (const output of [json.outputs[name], decodeNpy(framed.outputs[name])]) {
      expect(output).toMatchObject({ shape, dtype });
      expectClose(output, expected, tolerance);
    }
  }
  for (const result of [json, framed.result]) {
    expect(result).toMatchObject({ device: job.device, settings: { precision: job.settings.precision } });
    expect(Object.keys(result.report).sort()).toEqual(Object.keys(job.report).sort());
  }
});

test('inline, stored and .npz inputs mix', async () => {
  const { nodes, samples } = adjoint.files();
  const stored = await caller.store({ nodes });
  const bodies = [
    adjoint.inline,
    { ...adjoint.spec, inputs: { ...stored, samples: adjoint.data } },
    form({ ...adjoint.spec, inputs: stored }, { samples }),
    form(adjoint.spec, { data: npzOf({ nodes, samples }) }),
  ];
  for (const body of bodies) expectClose(expectStatus(await call(body), 200).outputs.coefficients, adjoint.exact());
});

test('a table is read with its pick', async () => {
  const [body, query] = [
    form({ operation: 'periodogram', frequencies: { max: 3 } }, { data: Buffer.from(curveTable()) }),
    '?pick=times=t,values=mag',
  ];
  const job = expectStatus(await caller.call('POST', `/v1/jobs${query}`, body, wait), 200);
  expectClose(expectStatus(await call(body, {}, query), 200).outputs.peaks, await caller.output(job), 1e-9);
});

test('arrays of many megabytes pass both ways, again and again', async () => {
  const problem = transform({ modes: [8, 8], count: 50, batch: [6000] });
  const expected = await caller.output(await caller.run(problem.spec, problem.files()));
  for (let round = 0; round < 2; round++) {
    const { outputs } = await framedCall(caller, problem.spec, problem.files());
    expectClose(decodeNpy(outputs.coefficients), expected, 1e-12);
    expectClose(decodeNpy((await call(form(problem.spec, problem.files()), asNpy)).bytes), expected, 1e-12);
  }
});

describe('errors', () => {
  const { nodes, samples } = adjoint.files();
  const unknown = { id: '00000000-0000-4000-8000-000000000000' };
  const header = (length: number) => encodeNpyHeader({ descr: '<f8', shape: [length], fortranOrder: false });
  const far = encodeNpy({ ...adjoint.nodes, real: adjoint.nodes.real.map((value) => 9 * value) });
  const cases: [string, object, Files, 'forms only'?][] = [
    ['invalid_spec', { mode: 1 }, { nodes, samples }],
    ['invalid_spec', {}, { nodes }],
    ['shape_mismatch', {}, { nodes, samples: vector([1, 2]) }],
    ['invalid_input', {}, { nodes: samples, samples }],
    ['array_not_found', { inputs: { nodes: unknown } }, { samples }],
    ['node_out_of_range', {}, { nodes: far, samples }],
    ['non_finite_input', {}, { nodes, samples: vector(Array(400).fill(Number.NaN)) }],
    ['problem_too_large', { modes: [2 ** 15, 2 ** 15] }, { nodes, samples }],
    ['too_large', {}, { nodes, samples: header(2 ** 29) }],
    ['no_worker', { backend: backend === 'cpu' ? 'cuda' : 'cpu' }, { nodes, samples }],
    ['invalid_array', {}, { nodes, samples: samples.subarray(0, 200) }, 'forms only'],
    ['invalid_array', {}, { data: npzOf({ nodes, samples }, { checksum: 1 }) }, 'forms only'],
    ['invalid_array', {}, { data: npzOf({ nodes, samples }).subarray(0, 900) }, 'forms only'],
    ['invalid_array', {}, { nodes, samples: Buffer.from('1\n2\nx\n4\n') }, 'forms only'],
  ];

  test.each(cases)('%s is that of a job (%#)', async (code, change, files, formsOnly) => {
    const spec = { ...adjoint.spec, ...change };
    const { jobId: _, ...expected } = (await caller.submit(spec, files, wait)).body;
    expect(expected.code).toBe(code);
    expect(expectStatus(await call(form(spec, files)), expected.status)).toEqual(expected);
    if (!formsOnly)
      expect(expectStatus(await call(framedBody(spec, files), inFrames), expected.status)).toEqual(expected);
  });

  test.each([400, 40_000])('frames of %i nodes with too few or too many bytes are refused', async (count) => {
    const problem = transform({ count });
    const body = framedBody(problem.spec, problem.files());
    expectProblem(await call(body.subarray(0, 20), inFrames), 400, 'bad_request', /cut short: expected a whole frame/);
    expectProblem(await call(body.subarray(0, -1), inFrames), 400, 'bad_request', /cut short/);
    expectProblem(await call(Buffer.concat([body, Buffer.alloc(4e6)]), inFrames), 400, 'bad_request', /goes on/);
    expectStatus(await call(body, inFrames), 200);
  });

  test('only inline values pass the API, and only this route takes frames', async () => {
    const body = encodeFrame({ spec: adjoint.spec, arrays: [], via: 'shared' });
    expectProblem(await call(body, inFrames), 400, 'invalid_spec', /^via/);
    expectProblem(await caller.call('POST', '/v1/jobs', body, inFrames), 415, 'unsupported_media_type');
  });

  test('an output that is too large for JSON names the way to get it', async () => {
    expectProblem(await call({ ...adjoint.inline, modes: [2000, 2000] }), 413, 'too_large', /application\/x-npy/);
  });

  test("a file past the API's memory is refused by its header", async () => {
    const answer = await call(form(adjoint.spec, { nodes, samples: header(2 ** 27 + 1) }));
    expectProblem(answer, 503, 'call_refused', /NFFT_RELAY_MEMORY_BYTES/);
  });
});
