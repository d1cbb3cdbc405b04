/** `nfft batch`. */
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pMap from 'p-map';
import { parallelCalls } from '../../client/client.js';
import type { JobRequest } from '../../client/types.js';
import { messageOf } from '../../spec/errors.js';
import type { Job } from '../../spec/resources.js';
import { UsageError } from './exit.js';
import { arrayInput, fileInput } from './flags.js';
import { writeOutput } from './outputs.js';
import { curveFailures, formatTable } from './report.js';
import type { Session } from './session.js';

export interface BatchFlags {
  outDir: string;
  format: string;
  json?: boolean;
}

function readRequests(file: string): JobRequest[] {
  const { path } = fileInput(file);
  try {
    const parsed = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    const specs = parsed?.jobs ?? parsed;
    if (!Array.isArray(specs) || specs.length === 0)
      throw new Error('expected a list of specs, or {"jobs": [spec, …]}');
    const locate = ([name, input]: [string, unknown]): [string, unknown] => [
      name,
      typeof input === 'string' ? arrayInput(input, file === '-' ? '.' : dirname(path)) : input,
    ];
    return specs.map((spec) => ({
      ...spec,
      inputs: Object.fromEntries(Object.entries(spec?.inputs ?? {}).map(locate)),
    }));
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}

function failureOf(job: Job): string | undefined {
  return job.status === 'completed' ? curveFailures(job) : (job.error?.detail ?? job.status);
}

export function prepareBatch(file: string, { outDir, format, json }: BatchFlags): (session: Session) => Promise<void> {
  const requests = readRequests(file);
  mkdirSync(outDir, { recursive: true });
  const digits = String(requests.length - 1).length;
  return async (session) => {
    const jobs = await session.client.completeBatch(requests, session);
    let done = 0;
    const writeAll = async (job: Job, index: number): Promise<string[]> => {
      const paths: string[] = [];
      for (const [name, output] of Object.entries(job.outputs)) {
        const path = join(outDir, `${String(index).padStart(digits, '0')}-${name}.${format}`);
        await writeOutput({ ...session, onProgress: undefined }, job, output, path);
        paths.push(path);
      }
      session.onProgress?.({ stage: 'download', done: ++done, total: jobs.length });
      return paths;
    };
    const files = await pMap(jobs, writeAll, { concurrency: parallelCalls });
    const rows = jobs.map((job, index) => [
      String(index),
      job.spec.operation,
      job.status,
      failureOf(job) ?? files[index].join(' '),
    ]);
    session.print(
      json ? JSON.stringify(jobs.map((job, index) => ({ ...job, files: files[index] }))) : formatTable(rows, false),
    );
    const failed = jobs.filter(failureOf).length;
    if (failed > 0) throw new Error(`${failed} of ${jobs.length} jobs failed`);
  };
}
