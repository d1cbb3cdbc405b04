/** `--suite clients`: a large job through each client, beside curl. */
import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '../../src/client/index.js';
import { projectRoot } from '../../src/setup/paths.js';
import type { Reading } from '../results.js';
import { type Figure, largeAdjoint } from './figure.js';
import { nfft } from './servers.js';

/** The job, the time from the call to the whole result, and the most memory that the process ever held. */
interface Call {
  id: string;
  ms: number;
  peakKiB?: number;
}

interface Errand {
  url: string;
  python: string;
  spec: { modes: number[]; tolerance: number };
  nodes: string;
  samples: string;
  out: string;
}

async function run({ url }: Errand, program: string, ...parameters: string[]): Promise<{ text: string; ms: number }> {
  const env = { ...process.env, NFFT_URL: url, PYTHONPATH: join(projectRoot, 'clients/python/src') };
  const start = performance.now();
  const { stdout } = await promisify(execFile)(program, parameters, { env });
  return { text: stdout, ms: performance.now() - start };
}

async function byCurl(errand: Errand): Promise<Call> {
  const { url, spec, nodes, samples, out } = errand;
  const parts = [`spec=${JSON.stringify(spec)}`, `nodes=@${nodes}`, `samples=@${samples}`];
  const form = parts.flatMap((part) => ['--form', part]);
  const headers = ['Prefer: wait=3600', 'Accept: application/x-npy'].flatMap((header) => ['--header', header]);
  const output = ['--silent', '--fail', '--output', out, '--write-out', '%{time_total} %header{location}'];
  const [seconds, path] = (await run(errand, 'curl', `${url}/v1/jobs`, ...form, ...headers, ...output)).text.split(' ');
  return { id: path.replace('/v1/jobs/', ''), ms: 1000 * Number(seconds) };
}

/** A line of JSON, and then the process's status. Its `maxRSS` would start from this process's, which forked it. */
function callOf(text: string): Call {
  return { ...JSON.parse(text.slice(0, text.indexOf('\n'))), peakKiB: Number(text.match(/^VmHWM:\s*(\d+)/m)?.[1]) };
}

async function byScript(errand: Errand, program: string, script: string): Promise<Call> {
  return callOf((await run(errand, program, script, JSON.stringify(errand.spec), errand.nodes, errand.samples)).text);
}

/** Less its start-up. */
async function byCommand(errand: Errand): Promise<Call> {
  const { spec, nodes, samples, out } = errand;
  const printStatus =
    "import fs from 'fs'; process.on('exit', () => console.log(fs.readFileSync('/proc/self/status', 'utf8')))";
  const command = [process.execPath, '--import', `data:text/javascript,${printStatus}`, nfft] as const;
  const values = { nodes, samples, modes: spec.modes[0], tolerance: spec.tolerance, out };
  const flags = Object.entries(values).map(([name, value]) => `--${name}=${value}`);
  const { text, ms } = await run(errand, ...command, 'adjoint', ...flags, '--json');
  return { ...callOf(text), ms: ms - (await run(errand, ...command, '--version')).ms };
}

const clients: Record<string, (errand: Errand) => Promise<Call>> = {
  Python: (errand) => byScript(errand, errand.python, join(projectRoot, 'bench/service/call.py')),
  TypeScript: (errand) => byScript(errand, process.execPath, join(import.meta.dirname, 'call.js')),
  'Command line': byCommand,
};

export const clientFigures: Figure[] = [
  {
    name: 'clients',
    async prepare(stage) {
      const { servers, options } = stage;
      const url = await servers.serve(options);
      const [nodes, samples, out] = ['nodes', 'samples', 'out'].map((name) => join(servers.folder, `${name}.npy`));
      const job = largeAdjoint(stage);
      writeFileSync(nodes, job.nodes);
      writeFileSync(samples, job.samples, { flush: true });
      const arraysMb = (2 * job.samples.length) / 1e6;
      const errand = { url, python: options.python, spec: job.spec, nodes, samples, out };
      const measure = async (caller: typeof byCurl): Promise<Call> => {
        const call = await caller(errand);
        rmSync(out, { force: true });
        return call;
      };
      const forget = (call: Call): Promise<void> => new Client({ url }).deleteJob(call);
      const order = [byCurl, ...Object.values(clients)];
      return async () => {
        const calls = new Map<typeof byCurl, Call>();
        for (const caller of order) calls.set(caller, await measure(caller));
        // The first gets the pages that the last round freed, which a virtual machine can make much faster.
        order.push(...order.splice(0, 1));
        await Promise.all([...calls.values()].map(forget));
        const curlMs = (calls.get(byCurl) as Call).ms;
        return Object.entries(clients).flatMap(([name, caller]): Reading[] => {
          const { ms, peakKiB = 0 } = calls.get(caller) as Call;
          return [
            { name: `${name}, beside curl`, ours: ms, baseline: curlMs, target: 1.25 },
            {
              name: `${name}, peak MB beside the arrays'`,
              ours: (peakKiB * 1024) / 1e6,
              baseline: arraysMb,
              target: 2,
            },
          ];
        });
      };
    },
  },
];
