import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { decodeNpy, encodeNpy } from '../../src/arrays/values.js';
import { flagOf } from '../../src/config/load.js';
import { freePort, scratchFolder, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';
import { commandLine } from './command-line.js';
import { curvePeriod, curveTable } from './samples.js';

const { folder, launch, caller, read, write, run } = commandLine();
const problem = transform();
const adjoint = 'adjoint --nodes nodes.npy --samples samples.npy --modes 12x9';

beforeAll(() => {
  const many = encodeNpy({ shape: [100_000], real: new Float64Array(100_000).fill(0.1) });
  for (const [name, file] of Object.entries({ ...problem.files(), many })) write(`${name}.npy`, file);
  write('curve.csv', curveTable());
});

test('with no service named, a private one runs the job and leaves nothing', async () => {
  const temporary = scratchFolder();
  const output = await run(`${adjoint} --out image.npy --plot image.png`, 0, {
    TMPDIR: temporary,
    NFFT_MILLI_SEC: 'off',
  });
  expectClose(decodeNpy(read('image.npy')), problem.exact());
  expect(read('image.png').toString('latin1', 1, 4)).toBe('PNG');
  expect(output).toMatch(/total +[\d.]+ s$/m);
  expect(readdirSync(temporary)).toEqual([]);
});

test('periodogram takes a table as it is', async () => {
  const { peaks } = JSON.parse(await run('periodogram curve.csv --max-frequency 3 --json --power --out power.csv'));
  expect(peaks[0].period).toBeCloseTo(curvePeriod, 2);
  expect(read('power.csv').toString()).toContain(`\n${peaks[0].frequency},${peaks[0].power}\n`);
});

test("the API's CSV of a periodogram is the command's", async () => {
  const { id, outputs } = JSON.parse(
    await run('periodogram curve.csv --max-frequency 3 --power --window-function --json'),
  );
  const headers = {
    peaks: 'curve,frequency,period,power',
    power: 'frequency,power',
    windowFunction: 'frequency,window',
  };
  for (const [output, header] of Object.entries(headers)) {
    await run(`jobs get ${id} ${flagOf(output)} --out table.csv`);
    const text = (await caller().get(`/v1/arrays/${outputs[output].id}?format=csv`)).bytes.toString();
    expect([text.split('\n')[0], text]).toEqual([header, read('table.csv').toString()]);
  }
});

test("a survey's table gives a row for each object, and the picture of any", async () => {
  const periods = { 'V\u001b1': 0.61, '007': 0.37, lone: 1 };
  const rows = Array.from({ length: 120 }, (_, at) => at / 3 + Math.sin(at * at) / 7).flatMap((time, at) =>
    Object.entries(periods)
      .slice(0, at < 2 ? 3 : 2)
      .map(([star, period]) => {
        const light = 5 * (at % 2) + Math.sin((2 * Math.PI * time) / period) + Math.cos(at * at) / 20;
        return [star, time, at === 7 ? '' : light, 'gr'[at % 2], at === 9 ? 1 : 0].join();
      }),
  );
  write('survey.csv', ['star,when,light,glass,bad', ...rows, ''].join('\n'));
  const columns = '--times when --values light --ids star --bands glass --where bad=0 --where when>-1';
  const search = `periodogram survey.csv ${columns} --min-period 0.2 --max-period 0.7 --harmonics 2 --samples-per-peak 8`;
  const output = await run(`${search} --out periods.csv --plot star.png --curve 007`, 1);
  expect(output).toContain('Rows: 238 of 242 used, 2 with no measurement, 2 not chosen');
  expect(output).toMatch(/^ *V\uFFFD1 +0\.6(09|10).* 118\n *007 +0\.3(69|70).* 118\n *lone +- +- +- +2$/m);
  expect(output).toContain('nfft: curve lone: ');
  expect(read('periods.csv').toString()).toMatch(/^id,period,power,false_alarm,points\r?\n.*\r?\n007,0\.3(69|70)/);
  const [{ id }] = JSON.parse(await run('jobs --limit 1 --json'));
  expect(read('star.png').equals((await caller().get(`/v1/jobs/${id}/picture?item=1`)).bytes)).toBe(true);
  expect(await run(`jobs get ${id} --plot star.png --curve 7`, 2)).toContain('no curve has the id "7"');
});

test("a peak's frequency is printed to the step of a fine grid", async () => {
  expect(await run('periodogram curve.csv --frequencies 1.250000000125,1e-12,2')).toMatch(/ 1\.25000000012[56] /);
});

test('a job is submitted, listed, fetched and deleted', async () => {
  const id = await run(`${adjoint} --sign -1 --no-wait --label Größe`);
  await run(`jobs get ${id} --out image.json`);
  expectClose(JSON.parse(read('image.json').toString()), problem.exact(-1));
  expect(await run('jobs --limit 1')).toMatch(
    new RegExp(`\n${id} +adjoint +completed.* Größe +nodes.npy, samples.npy$`),
  );
  await run(`jobs delete ${id}`);
  expect(await run(`jobs show ${id}`, 2)).toContain('There is no job');
});

test("a file's name reaches the job as it is", async () => {
  const name = `λ"%41;'.npy`;
  write(name, read('nodes.npy'));
  expect(JSON.parse(await run(`density --nodes ${name} --modes 4x4 --json`)).inputs.nodes.name).toBe(name);
});

test('a batch writes what succeeded, and fails for the rest', async () => {
  const good = { ...problem.spec, inputs: { nodes: 'nodes.npy', samples: 'samples.npy' } };
  const bad = { operation: 'adjoint', modes: [4], inputs: { nodes: [9], samples: [1] } };
  write('jobs.json', JSON.stringify([bad, good]));
  expect(await run('batch jobs.json --out-dir results --label pair', 1)).toMatch(/^0 +adjoint +failed +inputs.nodes/m);
  expect((await caller().get('/v1/batches')).body.batches[0].label).toBe('pair');
  expect(readdirSync(join(folder, 'results'))).toEqual(['1-coefficients.npy']);
  expectClose(decodeNpy(read('results/1-coefficients.npy')), problem.exact());
});

test('a batch keeps the place of a job that is deleted, and fails for it', async () => {
  const inputs = { nodes: 'many.npy', samples: 'many.npy' };
  const slow = { operation: 'adjoint', modes: [1e6], method: 'direct', inputs };
  const good = { ...problem.spec, inputs: { nodes: 'nodes.npy', samples: 'samples.npy' } };
  write('jobs.json', JSON.stringify([slow, good]));
  const running = run('batch jobs.json --out-dir places', 1);
  const listed = async () => (await caller().get('/v1/jobs?limit=2')).body.jobs;
  const { id } = await until(async () => (await listed()).find((job) => job.spec.method === 'direct'));
  await caller().call('DELETE', `/v1/jobs/${id}`);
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
  expect(decodeNpy(read('fit.npy')).shape).toEqual([3, 2]);
});

test('an inverse with a penalty reports its objective, and goes on from an earlier image', async () => {
  const inverse = 'inverse --nodes nodes.npy --samples samples.npy --modes 12x9 --penalty tv=0.5 --iterations 5';
  const objectiveOf = async (flags: string) =>
    Number((await run(`${inverse} ${flags}`)).match(/^objective: (.*)$/m)[1]);
  const first = await objectiveOf('--out start.npy --plot steps.png --view objective');
  expect(await objectiveOf('--initial start.npy')).toBeLessThan(first);
});

test.each([
  [`${adjoint} --tolerance 5`, '--tolerance: expected a number <= 0.1'],
  [`${adjoint} --out missing/image.npy`, 'the folder missing'],
  [`${adjoint} --weights curve.csv`, 'inputs.weights: expected (60,)'],
  [`${adjoint} --tolerence 1e-3`, 'Did you mean --tolerance'],
  [`${adjoint} --out image.fits`, 'ends in .npy, .csv, .json or .cfl'],
  [`${adjoint} --item 1`, 'needs --plot'],
  ['periodogram curve.csv', '--max-frequency'],
  ['periodogram curve.csv --min-period 2 --max-period 1', 'The range to search is empty'],
])('%s is refused', async (line, message) => {
  expect(await run(line, 2)).toContain(message);
});

test('no service is status 3', async () => {
  expect(await run(`jobs --url http://127.0.0.1:${await freePort()}`, 3)).toContain('No answer');
});

test('Ctrl-C cancels the job', async () => {
  const program = launch('adjoint --nodes many.npy --samples many.npy --modes 1000000 --method direct');
  const job = await until(async () => (await caller().get('/v1/jobs?status=running')).body.jobs[0]);
  expect(await program.kill('SIGINT')).toBe(130);
  expect((await caller().job(job.id)).status).toBe('canceled');
});
