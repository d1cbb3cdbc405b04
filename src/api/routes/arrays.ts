import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { FileSummary } from '../../files/summary-schema.js';
import { deleteArray, describeArray, findArray } from '../../queue/arrays.js';
import { notFound } from '../../spec/errors.js';
import { Closed, OneOf } from '../../spec/fields.js';
import { ArrayJson, StoredArray } from '../../spec/resources.js';
import { arrayAsJson, sendCsv, sendNpy } from '../downloads.js';
import { chooseFormat, csvType, type Format, npyType } from '../negotiation.js';
import { Binary, content, deleted, IdParameter, json, PickQuery, problems } from '../openapi.js';
import { setLocation } from '../prefix.js';
import { callerOf, inspectBody, readArrayBody } from '../uploads.js';

const tags = ['arrays'];
const formats = ['npy', 'json', 'csv'] as const;
const fileBody = content({
  [npyType]: Binary,
  'application/octet-stream': Binary,
  [csvType]: Binary,
  'multipart/form-data': Type.Object({ file: Binary }),
});

export async function arrayRoutes(app: FastifyInstance): Promise<void> {
  // The bytes say what a body is: `curl --data-binary` labels a file as a form.
  app.removeContentTypeParser('application/json');
  app.addContentTypeParser('*', (_request, _body, done) => done(null));

  const storeSchema = {
    operationId: 'storeArray',
    summary: 'Store an array, for jobs to use by id',
    tags,
    querystring: Closed({
      ...PickQuery.properties,
      name: Type.Optional(Type.String({ description: "The file's name, for jobs to show; a form's part has its own" })),
    }),
    body: fileBody,
    response: { 201: json(StoredArray, 'Stored, and on disk'), ...problems },
  };
  app.post('/v1/arrays', { schema: storeSchema }, async (request, reply) => {
    const array = await app.services.intake.keepArray(callerOf(request), await readArrayBody(request));
    setLocation(reply.code(201), `/v1/arrays/${array.id}`);
    return { ...describeArray(array), expiresAt: array.expiresAt };
  });

  const inspectSchema = {
    operationId: 'inspectFile',
    summary: 'Say what a file holds, and which of its columns a periodogram would use; nothing is stored',
    tags,
    querystring: PickQuery,
    body: fileBody,
    response: { 200: json(FileSummary, 'What the file holds'), ...problems },
  };
  app.post('/v1/files/inspect', { schema: inspectSchema }, inspectBody);

  const readSchema = {
    operationId: 'getArray',
    summary: 'Read an array as .npy, JSON or CSV',
    tags,
    params: IdParameter,
    querystring: Closed({
      format: Type.Optional(OneOf(formats, 'Overrides `Accept`; .npy by default')),
    }),
    headers: Type.Object({
      range: Type.Optional(Type.String({ description: 'One range of the .npy file, such as `bytes=0-127`' })),
    }),
    response: {
      200: content({ [npyType]: Binary, 'application/json': ArrayJson, [csvType]: Type.String() }, 'The array'),
      206: content({ [npyType]: Binary }, 'The range that was asked for'),
      ...problems,
    },
  };
  type Read = { Params: { id: string }; Querystring: { format?: Format } };
  app.get<Read>('/v1/arrays/:id', { schema: readSchema }, async (request, reply) => {
    const { id } = request.params;
    const array = await findArray(app.services.ledger, request.owner, id);
    const format = request.query.format ?? chooseFormat(reply, formats);
    if (format === 'csv') return sendCsv(reply, array);
    return format === 'json' ? arrayAsJson(request, array) : sendNpy(reply, array);
  });

  const deleteSchema = {
    operationId: 'deleteArray',
    summary: 'Delete an array; jobs that were already accepted can still use it',
    tags,
    params: IdParameter,
    response: deleted,
  };
  app.delete<Read>('/v1/arrays/:id', { schema: deleteSchema }, async ({ owner, params: { id } }, reply) => {
    if (!(await deleteArray(app.services.ledger, owner, id))) throw notFound('array', id);
    return reply.code(204).send();
  });
}
