import type { FastifyInstance, FastifyReply } from 'fastify';
import { type Static, Type } from 'typebox';
import { findArrays } from '../../queue/arrays.js';
import { cancelJob, deleteJob, findJob, listJobs } from '../../queue/jobs.js';
import { found, notFound, ServiceError } from '../../spec/errors.js';
import { Closed, OneOf } from '../../spec/fields.js';
import { hasEnded, Job, JobPage, jobStatuses } from '../../spec/resources.js';
import { sendNpy, setServerTiming } from '../downloads.js';
import { chooseFormat, npyType } from '../negotiation.js';
import {
  Binary,
  content,
  deleted,
  IdempotencyKey,
  IdParameter,
  json,
  PickQuery,
  Prefer,
  pageQuery,
  problems,
  specBodies,
} from '../openapi.js';
import { setLocation } from '../prefix.js';
import { sendProblem } from '../problems.js';
import { callerOf, readJobBody } from '../uploads.js';
import { waitSeconds, waitUpTo } from '../waiting.js';

const tags = ['jobs'];
const ListQuery = Closed({ status: Type.Optional(OneOf(jobStatuses)), ...pageQuery });
const jobOrOutput = content(
  { 'application/json': Job, [npyType]: Binary },
  "The job; or, if asked for, a completed job's first output",
);

type ById = { Params: { id: string } };

function waitFor(reply: FastifyReply, job: Job): Promise<Job> | Job {
  const seconds = waitSeconds(reply);
  if (seconds === 0) return job;
  return waitUpTo(reply, seconds, (signal) => reply.server.services.events.follow(reply.request.owner, job, signal));
}

async function sendJobOrOutput(reply: FastifyReply, job: Job): Promise<FastifyReply> {
  if (chooseFormat(reply, ['json', 'npy']) === 'json' || job.status !== 'completed') return reply.send(job);
  const [{ id }] = Object.values(job.outputs);
  const arrays = await findArrays(reply.server.services.ledger, reply.request.owner, [id]);
  return sendNpy(setServerTiming(reply, job.timings), found(arrays.get(id), 'array', id));
}

export async function jobRoutes(app: FastifyInstance): Promise<void> {
  const submitSchema = {
    operationId: 'submitJob',
    summary: 'Submit a job, and wait for it if asked',
    tags,
    querystring: PickQuery,
    headers: Type.Object({ prefer: Prefer, 'idempotency-key': IdempotencyKey }),
    body: content(specBodies),
    response: { 200: jobOrOutput, 202: json(Job, 'Accepted, and on disk; `Location` names the job'), ...problems },
  };
  app.post('/v1/jobs', { schema: submitSchema }, async (request, reply) => {
    const { spec, uploads } = await readJobBody(request);
    const accepted = await app.services.intake.submitJob(callerOf(request), spec, uploads);
    setLocation(reply, `/v1/jobs/${accepted.id}`);
    const job = await waitFor(reply, accepted);
    if (waitSeconds(reply) === 0 || !hasEnded(job)) return reply.code(202).send(job);
    if (job.status === 'completed') return sendJobOrOutput(reply, job);
    return sendProblem(reply, {
      ...(job.error ?? new ServiceError('canceled', 'The job was canceled').toProblem()),
      jobId: job.id,
    });
  });

  const listSchema = {
    operationId: 'listJobs',
    summary: "List the key's jobs, newest first",
    tags,
    querystring: ListQuery,
    response: { 200: json(JobPage, 'One page'), ...problems },
  };
  app.get<{ Querystring: Static<typeof ListQuery> & { limit: number } }>(
    '/v1/jobs',
    { schema: listSchema },
    ({ owner, query }) => listJobs(app.services.ledger, owner, query),
  );

  const readSchema = {
    operationId: 'getJob',
    summary: 'Read a job, and wait for it if asked',
    tags,
    params: IdParameter,
    headers: Type.Object({ prefer: Prefer }),
    response: { 200: jobOrOutput, ...problems },
  };
  app.get<ById>('/v1/jobs/:id', { schema: readSchema }, async ({ owner, params: { id } }, reply) => {
    const job = found(await findJob(app.services.ledger, owner, id), 'job', id);
    return sendJobOrOutput(reply, await waitFor(reply, job));
  });

  const deleteSchema = {
    operationId: 'deleteJob',
    summary: 'Delete a job, with its outputs and the inputs that only it uses',
    tags,
    params: IdParameter,
    response: deleted,
  };
  app.delete<ById>('/v1/jobs/:id', { schema: deleteSchema }, async ({ owner, params: { id } }, reply) => {
    if (!(await deleteJob(app.services.ledger, owner, id))) throw notFound('job', id);
    return reply.code(204).send();
  });

  const cancelSchema = {
    operationId: 'cancelJob',
    summary: 'Cancel a queued or running job',
    tags,
    params: IdParameter,
    response: { 200: json(Job, 'The canceled job'), ...problems },
  };
  app.post<ById>('/v1/jobs/:id/cancel', { schema: cancelSchema }, async ({ owner, params: { id } }) => {
    const job = found(await cancelJob(app.services.ledger, owner, id), 'job', id);
    if (job.status !== 'canceled') throw new ServiceError('job_finished', `The job has already ${job.status}`);
    return job;
  });
}
