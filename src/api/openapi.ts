/** The OpenAPI document, made from the routes' schemas, and the pieces that those share. */
import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { type TSchema, Type } from 'typebox';
import { pickHelp, whereHelp } from '../files/picks.js';
import { dataPart } from '../files/unpacker.js';
import { version } from '../runtime/version.js';
import { Problem } from '../spec/errors.js';
import { Closed } from '../spec/fields.js';
import { inputNames, JobSpec } from '../spec/spec.js';
import { examples } from './reference/examples.js';
import { introduction, tags } from './reference/guide.js';
import { maxWaitSeconds } from './waiting.js';

export const Binary = Type.String({ format: 'binary' });
export const IdParameter = Type.Object({ id: Type.String() });
export const Cursor = Type.Optional(
  Type.String({ pattern: '^[0-9]{1,16}$', description: 'the `next` of the page before' }),
);
export const pageQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, default: 100 })),
  cursor: Cursor,
};
export const PickQuery = Closed({
  pick: Type.Optional(Type.String({ description: pickHelp })),
  where: Type.Optional(Type.String({ description: whereHelp })),
});
export const Prefer = Type.Optional(
  Type.String({
    description: `\`wait=N\` holds the answer for up to N seconds, at most ${maxWaitSeconds}, until the work ends`,
    examples: ['wait=30'],
  }),
);
export const IdempotencyKey = Type.Optional(
  Type.String({
    minLength: 1,
    maxLength: 255,
    description: 'The same request with the same key gives the same job or batch',
  }),
);

const Form = Closed({
  spec: Type.Unsafe({
    type: 'object',
    allOf: [JobSpec],
    description: 'The spec as JSON, without the inputs that come as files',
    examples: [{ operation: 'adjoint', modes: [64, 64] }],
  }),
  ...Object.fromEntries([dataPart, ...inputNames].map((name) => [name, Type.Optional(Binary)])),
});

/** @fastify/swagger moves them beside the schema. */
export function withExamples(schema: TSchema, named: Record<string, object>): TSchema {
  return { ...schema, 'x-examples': named };
}

const specExamples = Object.keys(examples).map((name) => [name, { $ref: `#/components/examples/${name}` }]);

/** What a job or a call is sent as. */
export const specBodies = {
  'application/json': withExamples(JobSpec, Object.fromEntries(specExamples)),
  'multipart/form-data': Form,
};

/** A body or an answer, by media type. */
export function content(schemas: Record<string, TSchema>, description?: string): object {
  return {
    ...(description && { description }),
    content: Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema }])),
  };
}

export function json(schema: TSchema, description: string): object {
  return content({ 'application/json': schema }, description);
}

export const problems = {
  '4xx': content({ 'application/problem+json': Problem }, 'The request or the job is at fault'),
  '5xx': content({ 'application/problem+json': Problem }, 'The service is at fault, or a deadline passed'),
};

export const deleted = { 204: { description: 'Deleted', type: 'null' }, ...problems };

/** Moves every schema that has a title into `components`. */
function nameSchemas(node: unknown, components: Record<string, unknown>): unknown {
  if (Array.isArray(node)) return node.map((item) => nameSchemas(item, components));
  if (typeof node !== 'object' || node === null) return node;
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, nameSchemas(value, components)]));
  if (typeof copy.title !== 'string') return copy;
  components[copy.title] = copy;
  return { $ref: `#/components/schemas/${copy.title}` };
}

export async function describeRoutes(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'nfft-service', description: introduction, version },
      tags,
      components: {
        examples,
        securitySchemes: { key: { type: 'http', scheme: 'bearer', description: 'Needed when NFFT_API_KEYS is set' } },
      },
      security: [{ key: [] }, {}],
    },
    transformObject: (documents) => {
      const document = 'openapiObject' in documents ? documents.openapiObject : {};
      const schemas = {};
      const paths = nameSchemas(document.paths, schemas) as typeof document.paths;
      return { ...document, paths, components: { ...document.components, schemas } } as typeof document;
    },
  });
}
