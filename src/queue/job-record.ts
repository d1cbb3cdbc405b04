/** A job's hash in Redis, and the job that callers see of it. */
import { type Problem, ServiceError } from '../spec/errors.js';
import { hasEnded, type Job, type JobStatus } from '../spec/resources.js';
import { describeArray } from './arrays.js';
import { checkVersion } from './ledger.js';

export interface JobFields {
  v: string;
  id: string;
  owner: string;
  status: JobStatus;
  spec: string;
  sequence: string;
  lane: string;
  attempts: string;
  /** Ids, with spaces between. */
  inputs: string;
  /** A JSON list of those arrays' headers, which outlasts them. The jobs of earlier releases have none. */
  headers?: string;
  /** Those of its inputs that came with it, and its outputs. */
  ownArrays: string;
  /** '1' when a worker may take it along with others. */
  light: string;
  /** What its outputs count for in the owner's quota until they exist. */
  reservedBytes: string;
  requestId?: string;
  batch?: string;
  device?: string;
  progress?: string;
  result?: string;
  /** A worker's account of a failure. */
  error?: string;
  /** A failure that the ledger itself found. */
  cause?: 'deadline' | 'lost' | 'damaged';
  createdAt: string;
  startedAt?: string;
  finishedAt?: string;
  keptUntil?: number;
}

export type JobResult = Pick<Job, 'settings' | 'timings' | 'outputs' | 'report'>;

function parse(text: string | undefined) {
  return text === undefined ? undefined : JSON.parse(text);
}

function isoTime(ms: string | number): string {
  return new Date(Number(ms)).toISOString();
}

function problemOf(fields: JobFields, spec: Job['spec']): Problem | null {
  switch (fields.cause) {
    case 'deadline': {
      const detail = `deadlineMs: the job did not end within ${spec.deadlineMs} ms`;
      return new ServiceError('deadline_exceeded', detail, { field: 'deadlineMs' }).toProblem();
    }
    case 'lost':
      return new ServiceError(
        'worker_lost',
        `The worker crashed, hung or vanished on each of ${fields.attempts} attempts`,
      ).toProblem();
    case 'damaged':
      return new ServiceError('internal_error', "The job's record in the queue is damaged").toProblem();
    default:
      return parse(fields.error) ?? null;
  }
}

function inputsOf(fields: JobFields, spec: { inputs: Record<string, { id: string }> }): Pick<Job, 'inputs'> {
  if (!fields.headers) return {};
  const [ids, headers] = [fields.inputs.split(' '), JSON.parse(fields.headers)];
  const inputs: Job['inputs'] = {};
  for (const [name, { id }] of Object.entries(spec.inputs)) {
    const header = headers[ids.indexOf(id)];
    if (header) inputs[name] = describeArray({ id, ...header });
  }
  return { inputs };
}

function decode(fields: JobFields): Job {
  const { id, status, batch, startedAt, finishedAt, keptUntil } = fields;
  const spec = JSON.parse(fields.spec);
  const result: JobResult = parse(fields.result) ?? { settings: null, timings: {}, outputs: {}, report: {} };
  // A job that is back in the queue still has the fields of its last attempt.
  const started = status !== 'queued';
  return {
    id,
    status,
    spec,
    ...inputsOf(fields, spec),
    device: (started && parse(fields.device)) || null,
    ...result,
    error: problemOf(fields, spec),
    ...(started && !hasEnded(fields) && fields.progress && { progress: parse(fields.progress) }),
    attempts: Number(fields.attempts),
    ...(batch && { batchId: batch }),
    createdAt: isoTime(fields.createdAt),
    ...(started && startedAt && { startedAt: isoTime(startedAt) }),
    ...(finishedAt && keptUntil && { finishedAt: isoTime(finishedAt), expiresAt: isoTime(keptUntil) }),
  };
}

/** A record that cannot be read shows as a failed job, so that it does not hide the others of its page. */
export function decodeJob(fields: JobFields): Job {
  checkVersion('job', fields);
  try {
    return decode(fields);
  } catch {
    const { id, batch, attempts } = fields;
    return decode({ id, batch, attempts, status: 'failed', cause: 'damaged', spec: '{}', createdAt: '0' } as JobFields);
  }
}
