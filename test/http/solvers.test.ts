import { beforeAll, expect, test } from 'vitest';
import { Random } from '../../bench/random.js';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import { errorStatuses } from '../../src/spec/errors.js';
import { encode } from '../engine/encode.js';
import { line } from '../engine/solvers.js';
import { type Caller, expectProblem, wait } from '../support/caller.js';
import { start } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

let caller: Caller;
beforeAll(async () => {
  ({ caller } = await start('serve', { NFFT_MAX_ARRAY_BYTES: '100MiB' }));
});

const inline = (real: number[], shape = [real.length]) => ({ shape, real });
const zeros = (...shape: number[]) =>
  inline(
    Array.from({ length: shape.reduce((a, b) => a * b) }, () => 0),
    shape,
  );

test('type3 at whole frequencies is the adjoint', async () => {
  const problem = transform({ modes: [301], count: 4000 });
  const targets = encodeNpy({ shape: [301], real: Array.from({ length: 301 }, (_, index) => index - 150) });
  const job = await caller.run({ operation: 'type3', verify: 20 }, { ...problem.files(), targets });
  expectClose(await caller.output(job), problem.exact());
  expect(job.report.measuredError).toBeLessThan(1e-6);
});

test('inverse undoes forward with the weights of density, and no array leaves the service between them', async () => {
  const modes = [20, 24];
  const { nodes, coefficients } = transform({ operation: 'forward', modes, count: 3000 }).files();
  const stored = await caller.store({ nodes });
  const { samples } = (await caller.run({ operation: 'forward', tolerance: 1e-9, inputs: stored }, { coefficients }))
    .outputs;
  const { weights } = (await caller.run({ operation: 'density', modes, inputs: stored })).outputs;
  const inputs = { ...stored, samples: { id: samples.id }, weights: { id: weights.id } };
  const job = await caller.run({ operation: 'inverse', modes, tolerance: 1e-8, iterations: 100, inputs });
  expectClose(await caller.output(job), decodeNpy(coefficients));
  expect(job.report.converged).toBe(true);
  expect(job.report.residuals.at(-1)).toBeLessThanOrEqual(1e-8);
  expect(job.settings).toMatchObject({ iterations: 100, toeplitz: false });
});

const random = new Random(1);
const times = Array.from({ length: 80 }, () => 50 * random.uniform());
const values = times.map((time, point) => (point < 70 ? Math.sin(2 * Math.PI * 1.25 * time) + random.uniform() : 1));
const curves = { times: inline(times), values: inline(values), offsets: inline([0, 70, 80]) };

test('periodogram sizes its spectra by the data, and reports a bad curve', async () => {
  const job = await caller.run({ operation: 'periodogram', frequencies: { max: 3 }, power: true, inputs: curves });
  const { count, step } = job.report.frequencies;
  expect(count * step).toBeCloseTo(3, 2);
  expect(job.outputs).toMatchObject({ peaks: { shape: [2, 5, 2] }, power: { shape: [2, count], dtype: 'float64' } });
  expect(job.report.curveErrors).toEqual([
    { curve: 1, code: 'invalid_input', detail: expect.stringMatching(/constant/) },
  ]);
  const peaks = await caller.output(job);
  const power = decodeNpy((await caller.get(`/v1/arrays/${job.outputs.power.id}`)).bytes);
  expect(peaks.real[0]).toBeCloseTo(1.25, 2);
  expect(peaks.real[1]).toBe(Math.max(...power.real.subarray(0, count)));
});

test('many bad curves leave a small record, and an array that marks them', async () => {
  const count = 50_000;
  const offsets = encodeNpy({ shape: [count + 1], real: [0, ...new Uint8Array(count).fill(80)] });
  const spec = { operation: 'periodogram', frequencies: { max: 0.02 }, peaks: 1 };
  const job = await caller.run({ ...spec, inputs: { times: curves.times, values: curves.values } }, { offsets });
  expect(JSON.stringify(job).length).toBeLessThan(20_000);
  expect(job.report.failedCurves).toBe(count - 1);
  expect(Object.keys(job.outputs)).toEqual(['peaks', 'failures', 'periods']);
  const marks = [0, ...new Uint8Array(count - 1).fill(1)];
  const path = `/v1/arrays/${job.outputs.failures.id}`;
  expect([...decodeNpy((await caller.get(path)).bytes).real]).toEqual(marks);
  expect((await caller.get(`${path}?format=json`)).body).toMatchObject({ dtype: 'uint8', real: marks });
});

test('`failures` counts against the quota', async () => {
  const { caller } = await start('serve', { NFFT_MAX_STORED_BYTES: 150_000 });
  // One byte for each curve in `offsets`, one in `failures` and 32 in `periods`. There are no peaks.
  const submit = (count: number) => {
    const offsets = encode({ ...line([0, ...new Uint8Array(count).fill(80)]), descr: '|u1' }).file;
    const inputs = { times: curves.times, values: curves.values };
    const frequencies = { start: 1, step: 1, count: 1 };
    return caller.submit({ operation: 'periodogram', frequencies, peaks: 0, inputs }, { offsets }, wait);
  };
  expect((await submit(4500)).body).toMatchObject({ code: 'storage_quota' });
  expect((await submit(4000)).body).toMatchObject({ status: 'completed' });
});

test('spectra that prove too large are refused before they are computed', async () => {
  const spec = { operation: 'periodogram', frequencies: { max: 1e5 }, power: true, inputs: curves };
  expect((await caller.submit(spec, undefined, wait)).body).toMatchObject({ code: 'problem_too_large' });
});

const sense = { nodes: zeros(5, 2), samples: zeros(3, 5), sensitivities: zeros(2, 4, 4) };
const type3 = { nodes: zeros(5, 2), samples: zeros(5), targets: zeros(4, 3) };

test.each([
  [{ operation: 'type3', inputs: type3 }, 'shape_mismatch', /inputs.targets: expected points in 2 dimensions/],
  [{ operation: 'type3', units: 'pixels', inputs: type3 }, 'invalid_spec', /units: expected one of/],
  [{ operation: 'inverse', inputs: sense }, 'shape_mismatch', /ends in \(2, 5\), to match the coils/],
  [{ operation: 'inverse', inputs: { ...sense, sensitivities: undefined } }, 'invalid_spec', /modes: is required/],
  [{ operation: 'periodogram', inputs: curves }, 'invalid_spec', /frequencies: is required/],
  [
    { operation: 'periodogram', frequencies: { start: 0, step: 1 }, inputs: curves },
    'invalid_spec',
    /frequencies.count/,
  ],
  [
    { operation: 'periodogram', frequencies: { max: 1 }, inputs: { ...curves, errors: zeros(3) } },
    'shape_mismatch',
    /inputs.errors/,
  ],
])('refuses %#', async (spec, code, detail) => {
  expectProblem(await caller.submit(spec), errorStatuses[code], code, detail);
});
