import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { cancelBatch, findBatch, listBatches } from '../../queue/batches.js';
import { pause } from '../../runtime/repeat.js';
import { BatchSpec } from '../../spec/batch.js';
import { found } from '../../spec/errors.js';
import { Closed } from '../../spec/fields.js';
import { AcceptedBatch, Batch, BatchPage } from '../../spec/resources.js';
import {
  Cursor,
  content,
  IdempotencyKey,
  IdParameter,
  json,
  Prefer,
  pageQuery,
  problems,
  withExamples,
} from '../openapi.js';
import { setLocation } from '../prefix.js';
import { batchExamples } from '../reference/examples.js';
import { callerOf } from '../uploads.js';
import { waitSeconds, waitUpTo } from '../waiting.js';

const tags = ['batches'];
const pollMs = 50;
const countsOnly = { limit: 0 };

type Page = { cursor?: string; limit: number };
type Read = { Params: { id: string }; Querystring: Page };

export async function batchRoutes(app: FastifyInstance): Promise<void> {
  const read = async (owner: string, id: string, page: Page): Promise<Batch> =>
    found(await findBatch(app.services.ledger, owner, id, page), 'batch', id);

  const submitSchema = {
    operationId: 'submitBatch',
    summary: 'Submit many jobs: all are accepted, or none',
    tags,
    headers: Type.Object({ 'idempotency-key': IdempotencyKey }),
    body: content({ 'application/json': withExamples(BatchSpec, batchExamples()) }),
    response: { 202: json(AcceptedBatch, 'Accepted, and on disk; the ids are in the order of the specs'), ...problems },
  };
  app.post('/v1/batches', { schema: submitSchema }, async (request, reply) => {
    const batch = await app.services.intake.submitBatch(callerOf(request), request.body);
    return setLocation(reply.code(202), `/v1/batches/${batch.id}`).send(batch);
  });

  const listSchema = {
    operationId: 'listBatches',
    summary: "List the key's batches, newest first",
    tags,
    querystring: Closed(pageQuery),
    response: { 200: json(BatchPage, 'One page'), ...problems },
  };
  app.get<{ Querystring: Page }>('/v1/batches', { schema: listSchema }, ({ owner, query }) =>
    listBatches(app.services.ledger, owner, query),
  );

  const readSchema = {
    operationId: 'getBatch',
    summary: "Read a batch's counts and a page of its jobs, and wait for it if asked",
    tags,
    params: IdParameter,
    querystring: Closed({
      limit: Type.Optional(Type.Integer({ minimum: 0, maximum: 10_000, default: 1000 })),
      cursor: Cursor,
    }),
    headers: Type.Object({ prefer: Prefer }),
    response: { 200: json(Batch, 'The batch'), ...problems },
  };
  app.get<Read>('/v1/batches/:id', { schema: readSchema }, async ({ owner, params: { id }, query }, reply) => {
    await waitUpTo(reply, waitSeconds(reply), async (signal) => {
      while (!signal.aborted) {
        const { counts } = await read(owner, id, countsOnly);
        if (counts.queued + counts.running === 0) return;
        await pause(pollMs, signal);
      }
    });
    return read(owner, id, query);
  });

  const cancelSchema = {
    operationId: 'cancelBatch',
    summary: "Cancel those of a batch's jobs that have not ended",
    tags,
    params: IdParameter,
    response: { 200: json(Batch, 'The counts, with no jobs'), ...problems },
  };
  app.post<Read>('/v1/batches/:id/cancel', { schema: cancelSchema }, async ({ owner, params: { id } }) => {
    await cancelBatch(app.services.ledger, owner, id);
    return read(owner, id, countsOnly);
  });
}
