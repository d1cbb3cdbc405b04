import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import {
  freePort,
  nfft,
  Program,
  type Service,
  type Settings,
  scratchFolder,
  start,
  until,
} from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';
import { curvePeriod, curveTable } from './samples.js';

const folder = scratchFolder();
const problem = transform();
const adjoint = 'adjoint --nodes nodes.npy --samples samples.npy --modes 12x9';
const fileOf = (name: string) => readFileSync(join(folder, name));
let service: Service;

beforeAll(async () => {
  const many = encodeNpy({ shape: [100_000], real: new Float64Array(100_000).fill(0.1) });
  for (const [name, file] of Object.entries({ ...problem.files(), many }))
    writeFileSync(join(folder, `${name}.npy`), file);
  writeFileSync(join(folder, 'curve.csv'), curveTable());
  service = await start('serve');
});

function launch(line: string, settings: Settings = { NFFT_URL: service.url }) {
  return new Program([process.execPath, nfft, ...line.split(' ')], settings, folder);
}

async function run(line: string, status = 0, settings?: Settings) {
  const program = launch(line, settings);
  expect(await program.exited, program.output).toBe(status);
  return program.output;
}

test('with no service named, a private one runs the job and leaves nothing', async () => {
  const temporary = scratchFolder();
  const output = await run(`${adjoint} --out image.npy --plot image.png`, 0, {
    TMPDIR: temporary,
    NFFT_MILLI_SEC: 'off',
  });
  expectClose(decodeNpy(fileOf('image.npy')), problem.exact());
  expect(fileOf('image.png').toString('latin1', 1, 4)).toBe('PNG');
  expect(output).toMatch(/total +[\d.]+ s$/m);
  expect(readdirSync(temporary)).toEqual([]);
});

test('periodogram takes a table as it is', async () => {
  const { peaks } = JSON.parse(await run('periodogram curve.csv --max-frequency 3 --json --power --out power.csv'));
  expect(peaks[0].period).toBeCloseTo(curvePeriod, 2);
  expect(fileOf('power.csv').toString()).toContain(`\n${peaks[0].frequency},${peaks[0].power}\n`);
});

test("a peak's frequency is printed to the step of a fine grid", async () => {
  expect(await run('periodogram curve.csv --frequencies 1.250000000125,1e-12,2')).toMatch(/ 1\.25000000012[56] /);
});

test('a job is submitted, listed, fetched and deleted', async () => {
  const id = await run(`${adjoint} --sign -1 --no-wait`);
  await run(`jobs get ${id} --out image.json`);
  expectClose(JSON.parse(fileOf('image.json').toString()), problem.exact(-1));
  expect(await run('jobs --limit 1')).toMatch(new RegExp(`\n${id} +adjoint +completed`));
  await run(`jobs delete ${id}`);
  expect(await run(`jobs show ${id}`, 2)).toContain('There is no job');
});

test('a batch writes what succeeded, and fails for the rest', async () => {
  const good = { ...problem.spec, inputs: { nodes: 'nodes.npy', samples: 'samples.npy' } };
  const bad = { operation: 'adjoint', modes: [4], inputs: { nodes: [9], samples: [1] } };
  writeFileSync(join(folder, 'jobs.json'), JSON.stringify([bad, good]));
  expect(await run('batch jobs.json --out-dir results', 1)).toMatch(/^0 +adjoint +failed +inputs.nodes/m);
  expect(readdirSync(join(folder, 'results'))).toEqual(['1-coefficients.npy']);
  expectClose(decodeNpy(fileOf('results/1-coefficients.npy')), problem.exact());
});

test('a batch keeps the place of a job that is deleted, and fails for it', async () => {
  const inputs = { nodes: 'many.npy', samples: 'many.npy' };
  const slow = { operation: 'adjoint', modes: [1e6], method: 'direct', inputs };
  const good = { ...problem.spec, inputs: { nodes: 'nodes.npy', samples: 'samples.npy' } };
  writeFileSync(join(folder, 'jobs.json'), JSON.stringify([slow, good]));
  const running = run('batch jobs.json --out-dir places', 1);
  const listed = async () => (await service.caller.get('/v1/jobs?limit=2')).body.jobs;
  const { id } = await until(async () => (await listed()).find((job) => job.spec.method === 'direct'));
  await service.caller.call('DELETE', `/v1/jobs/${id}`);
  expect(await running).toMatch(/^0 +adjoint +deleted/m);
  expect(readdirSync(join(folder, 'places'))).toEqual(['1-coefficients.npy']);
});

test.each([
  ['10', 10],
  ['10,20', [10, 20]],
])('--period %s', async (text, period) => {
  expect(JSON.parse(await run(`${adjoint} --period ${text} --json`)).spec.period).toEqual(period);
});

test('an inverse writes its image whatever else it has, and warns if it has not converged', async () => {
  const inverse = 'inverse --nodes nodes.npy --samples samples.npy --modes 3x2 --json --out fit.npy --iterations';
  expect(await run(`${inverse} 1`)).toMatch(/^nfft: warning: .*not converged/m);
  expect(JSON.parse(await run(`${inverse} 1001`)).outputs).toHaveProperty('residuals');
  expect(decodeNpy(fileOf('fit.npy')).shape).toEqual([3, 2]);
});

test.each([
  [`${adjoint} --tolerance 5`, '--tolerance: expected a number <= 0.1'],
  [`${adjoint} --out missing/image.npy`, 'the folder missing'],
  [`${adjoint} --weights curve.csv`, 'inputs.weights: expected (60,)'],
  [`${adjoint} --tolerence 1e-3`, 'Did you mean --tolerance'],
  ['periodogram curve.csv', '--max-frequency'],
])('%s is refused', async (line, message) => {
  expect(await run(line, 2)).toContain(message);
});

test('no service is status 3', async () => {
  expect(await run(`jobs --url http://127.0.0.1:${await freePort()}`, 3)).toContain('No answer');
});

test('Ctrl-C cancels the job', async () => {
  const program = launch('adjoint --nodes many.npy --samples many.npy --modes 1000000 --method direct');
  const job = await until(async () => (await service.caller.get('/v1/jobs?status=running')).body.jobs[0]);
  expect(await program.kill('SIGINT')).toBe(130);
  expect((await service.caller.job(job.id)).status).toBe('canceled');
});
