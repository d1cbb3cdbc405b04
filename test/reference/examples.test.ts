/** The examples of the OpenAPI document, which /docs offers, run as they are and give what their descriptions say. */
import { beforeAll, expect, test } from 'vitest';
import { examples } from '../../src/api/reference/examples.js';
import { operations } from '../../src/spec/operations/index.js';
import { type Caller, expectStatus } from '../support/caller.js';
import { start } from '../support/processes.js';

type Outputs = Record<string, { real: number[]; imag: number[] }>;

const near = (values: number[], digits = 3) => values.map((value) => expect.closeTo(value, digits));
const sizes = ({ real, imag }) => real.map((value, index) => Math.hypot(value, imag[index]));
const indexOfLargest = (values: number[]) => values.indexOf(Math.max(...values));

const claims: Record<string, (outputs: Outputs) => void> = {
  adjoint: ({ coefficients }) => expect(sizes(coefficients)).toEqual(near([4, 0, 0, 0, 4], 0)),
  forward: ({ samples }) => expect(samples.real).toEqual(near([1, 0.809, 0, -0.951])),
  inverse: ({ coefficients }) => expect(coefficients.real).toEqual(near([0.5, 0, 0, 0, 0.5])),
  frames: ({ samples }) => expect(samples.real).toEqual(near([1, 0, -2, 1.618])),
  normal: ({ coefficients }) => expect(sizes(coefficients)).toEqual(near([0, 0, 8, 0, 0], 0)),
  coils: ({ coefficients }) => expect(coefficients.real).toEqual(near([1, 2, 3, 4])),
  penalty: ({ coefficients }) => expect(coefficients.real).toEqual(near([0, 0, 0, 1, 1, 1, 0, 0, 0], 2)),
  prior: ({ coefficients }) => expect(coefficients.real).toEqual(near([2, 3, 1])),
  density: ({ weights: { real } }) =>
    expect(Math.max(...real.slice(4, 7))).toBeLessThan(Math.min(...real.toSpliced(4, 3)) / 2),
  type3: ({ values }) => expect(indexOfLargest(sizes(values))).toBe(2),
  periodogram: ({ periods }) => expect(periods.real).toEqual(near([2.5, 1, 0, 12], 1)),
  harmonics: ({ periods }) => expect(periods.real).toEqual(near([2.5, 1, 0, 12], 1)),
  image({ image: { real } }) {
    expect(indexOfLargest(real)).toBe(4);
    expect(real[4]).toBeCloseTo(4, 3);
  },
  predict({ visibilities }) {
    expect(sizes(visibilities)).toEqual(near([2, 2, 2, 2]));
    expect(visibilities.imag[0]).toBeCloseTo(-2, 3);
  },
};

let caller: Caller;
let document;
beforeAll(async () => {
  ({ caller } = await start('serve'));
  document = expectStatus(await caller.get('/openapi.json'), 200);
});

/** The bodies that the served document offers for a route, by name. */
function bodiesOf(path: string): Record<string, any> {
  const offered = Object.entries<any>(document.paths[path].post.requestBody.content['application/json'].examples);
  const resolve = ({ $ref, value }) => value ?? document.components.examples[$ref.split('/').at(-1)].value;
  return Object.fromEntries(offered.map(([name, example]) => [name, resolve(example)]));
}

async function outputsOf(job): Promise<Outputs> {
  expect(job).toMatchObject({ status: 'completed' });
  const outputs = {};
  for (const [name, { id }] of Object.entries<any>(job.outputs))
    outputs[name] = expectStatus(await caller.get(`/v1/arrays/${id}?format=json`), 200);
  return outputs;
}

test.each(['/v1/jobs', '/v1/calls', '/v1/batches'])('%s has an example of every operation', (path) => {
  const specs = Object.values(bodiesOf(path)).flatMap((body) => body.jobs ?? [body]);
  expect(new Set(specs.map(({ operation }) => operation))).toEqual(new Set(operations.map(({ name }) => name)));
});

test.each(Object.keys(examples))('%s holds as a job and as a call', async (name) => {
  expect(claims).toHaveProperty(name);
  claims[name](await outputsOf(await caller.run(bodiesOf('/v1/jobs')[name])));
  claims[name](expectStatus(await caller.call('POST', '/v1/calls', bodiesOf('/v1/calls')[name]), 200).outputs);
});

test('each job of each batch holds', async () => {
  const names = new Map(Object.entries(examples).map(([name, { summary }]) => [summary, name]));
  for (const body of Object.values(bodiesOf('/v1/batches'))) {
    const batch = await caller.endedBatch(expectStatus(await caller.call('POST', '/v1/batches', body), 202).id);
    expect(batch).toMatchObject({ label: body.label, counts: { completed: body.jobs.length } });
    for (const job of batch.jobs) claims[names.get(job.spec.label)!](await outputsOf(job));
  }
});
