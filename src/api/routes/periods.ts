import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { type Static, Type } from 'typebox';
import { type PeriodArrays, periodRows, type ReadableArray, strongestRows } from '../../periods/rows.js';
import { PeriodPage } from '../../periods/schema.js';
import { periodsAsCsv, periodsAsJson } from '../../periods/text.js';
import { fieldError, ServiceError } from '../../spec/errors.js';
import { Closed, OneOf } from '../../spec/fields.js';
import type { Job } from '../../spec/resources.js';
import { inputsOf } from '../../spec/spec.js';
import { chooseFormat, csvType } from '../negotiation.js';
import { content, IdParameter, problems } from '../openapi.js';
import { findCompletedJob, openArray } from '../results.js';
import type { Services } from '../services.js';

const formats = ['json', 'csv'] as const;
const mostSortedRows = 100_000;

const Query = Closed({
  format: Type.Optional(OneOf(formats, 'Overrides `Accept`; JSON by default')),
  offset: Type.Optional(Type.Integer({ minimum: 0, description: 'How many rows to skip' })),
  limit: Type.Optional(Type.Integer({ minimum: 1, description: 'The most rows to give; all by default' })),
  sort: Type.Optional(OneOf(['power'], `Highest first, for the first ${mostSortedRows} rows`)),
});

async function arraysOf(services: Services, owner: string, job: Job): Promise<PeriodArrays> {
  if (!job.outputs.periods)
    throw new ServiceError('not_found', 'There is no table of periods: the job has no output `periods`');
  const open = (id: string): Promise<ReadableArray> => openArray(services, owner, id);
  const [, ids] = inputsOf(job.spec).find(([name]) => name === 'ids') ?? [];
  return { periods: await open(job.outputs.periods.id), ids: ids && 'id' in ids ? await open(ids.id) : undefined };
}

/** Reads the first batch before the answer starts, so that a store that fails at once still gets a proper error. */
async function started<Item>(items: AsyncGenerator<Item>): Promise<AsyncIterable<Item>> {
  const first = await items.next();
  return (async function* () {
    if (!first.done) yield first.value;
    yield* items;
  })();
}

export async function periodRoutes(app: FastifyInstance): Promise<void> {
  const schema = {
    operationId: 'getPeriods',
    summary: "Read a completed periodogram's table of periods, with a row for each object",
    tags: ['jobs'],
    params: IdParameter,
    querystring: Query,
    response: { 200: content({ 'application/json': PeriodPage, [csvType]: Type.String() }, 'The table'), ...problems },
  };
  type Read = { Params: { id: string }; Querystring: Static<typeof Query> };
  app.get<Read>('/v1/jobs/:id/periods', { schema }, async ({ owner, params: { id }, query }, reply) => {
    const { offset = 0, limit = Number.POSITIVE_INFINITY, sort, format = chooseFormat(reply, formats) } = query;
    const arrays = await arraysOf(app.services, owner, await findCompletedJob(app.services, owner, id));
    const [total] = arrays.periods.shape;
    const end = Math.min(offset + limit, total);
    if (sort && end > mostSortedRows) {
      throw fieldError(
        'bad_request',
        'limit',
        `expected \`offset\` + \`limit\` of at most ${mostSortedRows} with \`sort\`, got ${end}`,
      );
    }
    const batches = await started((sort ? strongestRows : periodRows)(arrays, offset, end));
    if (format === 'json') reply.type('application/json; charset=utf-8');
    else
      reply.type(`${csvType}; charset=utf-8`).header('content-disposition', `attachment; filename="${id}-periods.csv"`);
    const text = format === 'json' ? periodsAsJson(batches, total) : periodsAsCsv(batches);
    return reply.send(Readable.from(text, { objectMode: false }));
  });
}
