/** `npm run bench:clients`: a job with 256 MiB in and 256 MiB out through each client, beside curl. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { encodeNpy } from '../../src/arrays/values.js';
import { Client } from '../../src/client/index.js';
import { projectRoot } from '../../src/setup/paths.js';
import { Random } from '../random.js';

const options = new Command('npm run bench:clients --')
  .description('Uses the running service that NFFT_URL names, which must need no key')
  .option('--python <program>', 'a Python with NumPy and httpx', 'python3')
  .option('--rounds <count>', 'rounds behind each median', Number, 5)
  .option('--scratch <folder>', 'where to put 512 MiB of files', tmpdir())
  .parse()
  .opts<{ python: string; rounds: number; scratch: string }>();

/** The job, the time from the call to the whole result, and the most memory that the process ever held. */
interface Call {
  id: string;
  ms: number;
  peakKiB?: number;
}

const [batch, points] = [2 ** 10, 2 ** 14];
const arraysKiB = (2 * batch * points * 16) / 1024;
const spec = JSON.stringify({ operation: 'adjoint', modes: [points], tolerance: 0.1 });
const client = new Client();
const folder = mkdtempSync(join(options.scratch, 'nfft-bench-'));
const [nodes, samples, out] = ['nodes', 'samples', 'out'].map((name) => join(folder, `${name}.npy`));

function run(program: string, ...parameters: string[]): { text: string; ms: number } {
  const env = { ...process.env, NFFT_URL: client.url, PYTHONPATH: join(projectRoot, 'clients/python/src') };
  const start = performance.now();
  return { text: execFileSync(program, parameters, { env, encoding: 'utf8' }), ms: performance.now() - start };
}

const contenders: Record<string, () => Call> = {
  curl() {
    const form = [`spec=${spec}`, `nodes=@${nodes}`, `samples=@${samples}`].flatMap((part) => ['--form', part]);
    const headers = ['Prefer: wait=3600', 'Accept: application/x-npy'].flatMap((header) => ['--header', header]);
    const output = ['--silent', '--fail', '--output', out, '--write-out', '%{time_total} %header{location}'];
    const [seconds, path] = run('curl', `${client.url}/v1/jobs`, ...form, ...headers, ...output).text.split(' ');
    return { id: path.replace('/v1/jobs/', ''), ms: 1000 * Number(seconds) };
  },
  Python: () => JSON.parse(run(options.python, join(projectRoot, 'bench/clients/call.py'), spec, nodes, samples).text),
  TypeScript: () => JSON.parse(run(process.execPath, join(import.meta.dirname, 'call.js'), spec, nodes, samples).text),
  'CLI, after its start-up'() {
    const printPeak = "data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))";
    const nfft = ['--import', printPeak, join(projectRoot, 'dist/cli/main.js')];
    const flags = ['--nodes', nodes, '--samples', samples, '--modes', `${points}`, '--tolerance', '0.1', '--out', out];
    const { text, ms } = run(process.execPath, ...nfft, 'adjoint', ...flags, '--json');
    const [job, peakKiB] = text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return { id: job.id, ms: ms - run(process.execPath, ...nfft, '--version').ms, peakKiB };
  },
};

function writeInputs(): void {
  const random = new Random(1);
  const real = new Float64Array(batch * points).map(() => random.uniform() - 0.5);
  writeFileSync(nodes, encodeNpy({ shape: [points], real: real.subarray(0, points) }));
  writeFileSync(samples, encodeNpy({ shape: [batch, points], real, imag: real }));
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

try {
  writeInputs();
  const calls: (Call & { name: string; wireMs: number })[] = [];
  for (let round = 0; round < options.rounds; round++) {
    for (const [name, contender] of Object.entries(contenders)) {
      const call = contender();
      const { total = 0 } = (await client.job(call.id)).timings;
      calls.push({ ...call, name, wireMs: call.ms - total });
      await client.deleteJob(call);
      rmSync(out, { force: true });
    }
  }
  const figure = (name: string, field: 'ms' | 'wireMs' | 'peakKiB'): number =>
    median(calls.filter((call) => call.name === name).map((call) => call[field] ?? 0));
  console.log(
    "| Client | Round trip, ms | Less the job's own time, ms | Peak memory over the arrays' size |\n|---|---|---|---|",
  );
  for (const name of Object.keys(contenders)) {
    const times = (['ms', 'wireMs'] as const).map(
      (field) => `${figure(name, field).toFixed(0)} (${(figure(name, field) / figure('curl', field)).toFixed(2)}×)`,
    );
    const memory = figure(name, 'peakKiB') / arraysKiB;
    console.log(`| ${name} | ${times.join(' | ')} | ${memory ? `${memory.toFixed(2)}×` : ''} |`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
