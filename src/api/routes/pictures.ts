import type { FastifyInstance } from 'fastify';
import pLimit, { type LimitFunction } from 'p-limit';
import { Type } from 'typebox';
import { figureOf, type PictureRequest, pictureViews } from '../../picture/job.js';
import { Painter } from '../../picture/painter.js';
import { Closed, OneOf } from '../../spec/fields.js';
import { Binary, content, IdParameter, problems } from '../openapi.js';
import { pictureSource } from '../picture-source.js';
import { findCompletedJob } from '../results.js';

/** A figure takes a few MB until it is drawn, so a key's further requests wait without one. */
const picturesAtOnce = 2;

export async function pictureRoutes(app: FastifyInstance): Promise<void> {
  const painter = new Painter();
  app.addHook('onClose', () => painter.close());
  const limits = new Map<string, LimitFunction>();

  const schema = {
    operationId: 'getPicture',
    summary: "Draw a completed job's result: an image, a slice of a volume, a line, or a spectrum and its folded curve",
    tags: ['jobs'],
    params: IdParameter,
    querystring: Closed({
      view: Type.Optional(OneOf(pictureViews, '`result` by default; an inverse also has `residuals` and `objective`')),
      item: Type.Optional(
        Type.Integer({ minimum: 0, description: 'Which curve, or which item of a batch; 0, the first, by default' }),
      ),
      slice: Type.Optional(
        Type.Integer({ minimum: 0, description: "Which slice along a volume's first axis; the middle one by default" }),
      ),
    }),
    response: { 200: content({ 'image/png': Binary }, 'The picture'), ...problems },
  };
  type Read = { Params: { id: string }; Querystring: PictureRequest };
  app.get<Read>('/v1/jobs/:id/picture', { schema }, async ({ owner, params: { id }, query }, reply) => {
    const job = await findCompletedJob(app.services, owner, id);
    const limit = limits.get(owner) ?? pLimit(picturesAtOnce);
    limits.set(owner, limit);
    const png = await limit(async () => painter.toPng(await figureOf(job, query, pictureSource(reply, job))));
    return reply.type('image/png').send(png);
  });
}
