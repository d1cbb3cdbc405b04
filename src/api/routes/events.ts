import { PassThrough } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { watchJob } from '../../queue/jobs.js';
import { found } from '../../spec/errors.js';
import type { Job } from '../../spec/resources.js';
import { content, IdParameter, problems } from '../openapi.js';
import { waitUpTo } from '../waiting.js';

const keepAliveMs = 15_000;

/** Writes an event for whatever is new in each state that it is given. */
function eventWriter(stream: PassThrough): (job: Job) => void {
  const last = { status: '', progress: '' };
  return (job) => {
    if (job.status !== last.status) stream.write(`event: status\ndata: ${JSON.stringify(job)}\n\n`);
    const progress = job.progress ? JSON.stringify(job.progress) : '';
    // A reader that falls behind misses progress, and memory stays flat.
    if (progress && progress !== last.progress && !stream.writableNeedDrain)
      stream.write(`event: progress\ndata: ${progress}\n\n`);
    Object.assign(last, { status: job.status, progress });
  };
}

export async function eventRoutes(app: FastifyInstance): Promise<void> {
  const description =
    '`status` events carry the job, and `progress` events `{done, total}`. The stream ends with the job.';
  const schema = {
    operationId: 'followJob',
    summary: 'Follow a job as server-sent events',
    tags: ['jobs'],
    params: IdParameter,
    response: { 200: content({ 'text/event-stream': Type.Unknown() }, description), ...problems },
  };
  app.get<{ Params: { id: string } }>(
    '/v1/jobs/:id/events',
    { schema, exposeHeadRoute: false },
    async ({ owner, params: { id } }, reply) => {
      const { ledger, events } = app.services;
      const job = found(await watchJob(ledger, owner, id), 'job', id);
      const stream = new PassThrough();
      const write = eventWriter(stream);
      write(job);
      void reply
        .type('text/event-stream')
        .headers({ 'cache-control': 'no-store', 'x-accel-buffering': 'no' })
        .send(stream);
      const keepAlive = setInterval(() => stream.write(':\n\n'), keepAliveMs);
      await waitUpTo(reply, undefined, (signal) => events.follow(owner, job, signal, write));
      clearInterval(keepAlive);
      stream.end();
      return reply;
    },
  );
}
