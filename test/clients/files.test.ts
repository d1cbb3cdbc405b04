/** Tables, .npz files and pictures, over plain HTTP. */
import { beforeAll, expect, test } from 'vitest';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import { type Caller, expectProblem, expectStatus, formOf, wait } from '../support/caller.js';
import { type Service, start } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';
import { curvePeriod, curveTable, npzOf } from './samples.js';

let service: Service;
let caller: Caller;
const problem = transform();
const { nodes, samples } = problem.files();
const rows = problem.data.real.map((real, at) => [
  ...problem.nodes.real.slice(2 * at, 2 * at + 2),
  real,
  problem.data.imag[at],
]);
const text = (from: number, to: number) => rows.map((row) => row.slice(from, to).join()).join('\n');

beforeAll(async () => {
  service = await start('serve', { NFFT_MAX_ARRAY_BYTES: '1MiB' });
  caller = service.caller;
});

function send(files: Record<string, Buffer | string>, pick = '', spec: object = problem.spec) {
  return caller.call('POST', `/v1/jobs?pick=${pick}`, formOf({ ...files, spec: JSON.stringify(spec) }), wait);
}

test.each([
  ['a table for each input', { nodes: text(0, 2), samples: text(2, 4) }, ''],
  ['one table', { data: `x,y,a,b\n${text(0, 4)}` }, 'nodes=x:y,samples=3:4'],
  ['one .npz', { data: npzOf({ nodes, samples, coefficients: nodes, note: Buffer.from('x') }) }, ''],
  ['one .npz with other names', { data: npzOf({ traj: nodes, samples }) }, 'nodes=traj'],
  ['a .npz for each input', { nodes: npzOf({ arr_0: nodes }), samples: npzOf({ nodes, samples }) }, ''],
])('%s', async (_name, files, pick) => {
  expectClose(await caller.output(expectStatus(await send(files, pick), 200)), problem.exact());
});

test('a light curve goes in as it is', async () => {
  const job = expectStatus(
    await send({ data: curveTable() }, '', { operation: 'periodogram', frequencies: { max: 3 } }),
    200,
  );
  expect(Object.keys(job.spec.inputs)).toEqual(['times', 'values', 'errors']);
  expect(1 / (await caller.output(job)).real[0]).toBeCloseTo(curvePeriod, 2);
});

test('a table beside `offsets` is read as it stands', async () => {
  const spec = { operation: 'periodogram', frequencies: { max: 3 } };
  for (const pick of ['', 'times=t,values=mag']) {
    const two = await caller.output(
      expectStatus(await send({ data: curveTable(), offsets: '0\n75\n150' }, pick, spec), 200),
    );
    expect(two.shape[0]).toBe(2);
  }
});

test('a bad file is named, and leaves nothing behind', async () => {
  const before = service.files();
  const large = encodeNpy({ shape: [100_000], real: new Float64Array(100_000) });
  const pickled = Buffer.from(nodes.toString('latin1').replace("'<f8'", " '|O'"), 'latin1');
  const cases: [Record<string, Buffer | string>, number, RegExp][] = [
    [{ nodes, samples: `${text(2, 4)}\n1,x` }, 400, /^inputs.samples: line 61: /],
    [{ nodes, samples: '1.5\n'.repeat(300_000) }, 413, /NFFT_MAX_ARRAY_BYTES/],
    [{ data: text(0, 4) }, 400, /^data: expected a pick/],
    [{ data: npzOf({ a: nodes, b: samples }) }, 400, /got the arrays "a", "b"/],
    [{ data: npzOf({ nodes, samples: pickled }) }, 400, /^inputs.samples: .*pickled/],
    [{ data: npzOf({ nodes: large, samples: large }) }, 413, /unpacks to at most 1048576/],
    [{ data: npzOf({ nodes: large }, { size: 1000 }) }, 400, /damaged/],
    [{ data: npzOf({ nodes, samples }, { checksum: 1 }) }, 400, /checksum/],
    [{ data: npzOf({ nodes, samples }).subarray(0, 500) }, 400, /cut short/],
  ];
  for (const [files, status, detail] of cases) {
    expectProblem(await send(files), status, status === 400 ? 'invalid_array' : 'too_large', detail);
  }
  expect(service.files()).toEqual(before);
});

test('a stored table comes back as CSV and as .npy', async () => {
  const { id } = expectStatus(await caller.call('POST', '/v1/arrays?pick=samples', Buffer.from(text(2, 4))), 201);
  expect((await caller.get(`/v1/arrays/${id}`, { accept: 'text/csv' })).bytes.toString()).toBe(
    `real,imag\n${text(2, 4)}\n`,
  );
  expect(decodeNpy((await caller.get(`/v1/arrays/${id}`)).bytes)).toEqual(decodeNpy(samples));
});
