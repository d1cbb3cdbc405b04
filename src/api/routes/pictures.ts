import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { drawResiduals, drawResult, pictureViews, type Scan } from '../../picture/job.js';
import { findArrays } from '../../queue/arrays.js';
import { findJob } from '../../queue/jobs.js';
import { dtypeOf } from '../../spec/dtype.js';
import { found, ServiceError } from '../../spec/errors.js';
import { Closed, OneOf } from '../../spec/fields.js';
import { Binary, content, IdParameter, problems } from '../openapi.js';
import type { Services } from '../services.js';

/** Streams from the store, so that a picture's memory does not grow with its array. Outputs are little-endian floats. */
function scannerOf({ ledger, store }: Services, owner: string): Scan {
  return async ({ id }, first, count, visit) => {
    const { descr, offset } = found((await findArrays(ledger, owner, [id])).get(id), 'array', id);
    if (count === 0) return;
    const { itemBytes, complex } = dtypeOf(descr);
    const Floats = itemBytes === (complex ? 8 : 4) ? Float32Array : Float64Array;
    const start = offset + first * itemBytes;
    let [index, rest] = [0, Buffer.alloc(0)];
    for await (const chunk of await store.read(id, { start, end: start + count * itemBytes - 1 })) {
      const bytes = Buffer.concat([rest, chunk]);
      const whole = bytes.length - (bytes.length % itemBytes);
      const floats = new Floats(new Uint8Array(bytes.subarray(0, whole)).buffer);
      for (let at = 0; at < floats.length; at += complex ? 2 : 1) {
        visit(complex ? Math.hypot(floats[at], floats[at + 1]) : floats[at], index++);
      }
      rest = bytes.subarray(whole);
    }
  };
}

export async function pictureRoutes(app: FastifyInstance): Promise<void> {
  const schema = {
    operationId: 'getPicture',
    summary: "Draw a completed job's result: an image, the middle slice of a volume, a spectrum or a line",
    tags: ['jobs'],
    params: IdParameter,
    querystring: Closed({
      view: Type.Optional(OneOf(pictureViews, '`result` by default; an inverse has `residuals`')),
    }),
    response: { 200: content({ 'image/png': Binary }, 'The picture'), ...problems },
  };
  type Read = { Params: { id: string }; Querystring: { view?: string } };
  app.get<Read>('/v1/jobs/:id/picture', { schema }, async ({ owner, params: { id }, query }, reply) => {
    const job = found(await findJob(app.services.ledger, owner, id), 'job', id);
    if (job.status !== 'completed') throw new ServiceError('not_found', `There is no result: the job is ${job.status}`);
    const canvas =
      query.view === 'residuals' ? drawResiduals(job) : await drawResult(job, scannerOf(app.services, owner));
    return reply.type('image/png').send(await canvas.toPng());
  });
}
