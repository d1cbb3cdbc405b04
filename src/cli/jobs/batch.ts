/** `nfft batch`. */
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pMap from 'p-map';
import { parallelCalls } from '../../client/client.js';
import { ApiError } from '../../client/errors.js';
import { convergenceWarning } from '../../client/outcome.js';
import type { BatchJob, JobRequest } from '../../client/types.js';
import type { SkyPosition } from '../../formats/angles.js';
import { messageOf } from '../../spec/errors.js';
import { readBartFiles } from './bart.js';
import { UsageError } from './exit.js';
import { arrayInput, fileInput } from './inputs.js';
import { formatsOf, type Target, writeOutput } from './outputs.js';
import { curveFailures, formatTable } from './report.js';
import { type Session, type Work, type Workspace, warn } from './session.js';

export interface BatchFlags {
  outDir: string;
  format: string;
  json?: boolean;
  label?: string;
  phaseCenter?: SkyPosition;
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

/** What became of one place of the batch. */
interface Outcome {
  job: BatchJob;
  files: string[];
  failure?: string | undefined;
}

async function writeOutputs(session: Session, job: BatchJob, targetOf: (output: string) => Target): Promise<Outcome> {
  const files: string[] = [];
  if (job.status !== 'completed') return { job, files, failure: job.error?.detail ?? job.status };
  try {
    for (const output of Object.keys(job.outputs)) {
      const target = targetOf(output);
      await writeOutput({ ...session, onProgress: undefined }, job, output, target);
      files.push(target.path);
    }
    return { job, files, failure: curveFailures(job) };
  } catch (error) {
    // An output that was deleted or lost since the job ended must not cost the others theirs.
    if (!(error instanceof ApiError) || ![404, 410].includes(error.problem.status)) throw error;
    return { job: { ...job, error: error.problem }, files, failure: error.message };
  }
}

export async function prepareBatch(file: string, flags: BatchFlags, workspace: Workspace): Promise<Work> {
  const { outDir, format, json, label, phaseCenter } = flags;
  const prepared = await pMap(readRequests(file), (request) => readBartFiles(request, workspace), { concurrency: 1 });
  const requests = prepared.map(({ request }) => request);
  const unfit = requests.find(({ operation }) => !formatsOf(operation).includes(format));
  if (unfit) throw new UsageError(`--format: the result of ${unfit.operation} cannot be written as ${format}`);
  mkdirSync(outDir, { recursive: true });
  const digits = String(requests.length - 1).length;
  return async (session) => {
    const jobs = await session.client.completeBatch(requests, { ...session, label });
    let done = 0;
    const finish = async (job: BatchJob, index: number): Promise<Outcome> => {
      const outcome = await writeOutputs(session, job, (output) => ({
        path: join(outDir, `${String(index).padStart(digits, '0')}-${output}.${format}`),
        scan: prepared[index].scan,
        phaseCenter,
      }));
      const warning = job.status === 'completed' && convergenceWarning(job);
      if (warning) warn(`job ${index}: ${warning}`);
      session.onProgress?.({ stage: 'download', done: ++done, total: jobs.length });
      return outcome;
    };
    const outcomes = await pMap(jobs, finish, { concurrency: parallelCalls });
    const rows = outcomes.map(({ job, files, failure }, index) => [
      String(index),
      requests[index].operation,
      job.status,
      failure ?? files.join(' '),
    ]);
    session.print(
      json ? JSON.stringify(outcomes.map(({ job, files }) => ({ ...job, files }))) : formatTable(rows, false),
    );
    const failed = outcomes.filter(({ failure }) => failure).length;
    if (failed > 0) throw new Error(`${failed} of ${jobs.length} jobs failed`);
  };
}
