/** Reading request bodies: JSON, raw arrays and multipart forms. */
import type { Readable } from 'node:stream';
import type { MultipartFile } from '@fastify/multipart';
import type { FastifyRequest } from 'fastify';
import type { Caller } from '../intake/intake.js';
import { fieldError, inside, messageOf, ServiceError } from '../spec/errors.js';
import { inputNames } from '../spec/spec.js';
import type { Upload } from '../store/ingest.js';

/** Every part is a stream, with or without a file name. Sizes and names are checked as each is read. */
export const multipartOptions = {
  isPartAFile: () => true,
  limits: { fileSize: Number.POSITIVE_INFINITY, parts: Number.POSITIVE_INFINITY },
};

export function callerOf(request: FastifyRequest): Caller {
  return {
    owner: request.owner,
    requestId: request.id,
    idempotencyKey: request.headers['idempotency-key'] as string | undefined,
  };
}

export function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new ServiceError('invalid_json', `expected JSON: ${messageOf(error)}`);
  }
}

function brokenBody(cause: unknown): ServiceError {
  return new ServiceError('bad_request', `the body is malformed or cut short: ${messageOf(cause)}`);
}

/** The stream outlives an early stop, so that the request can still be answered. */
async function* chunksOf(stream: Readable): AsyncGenerator<Buffer> {
  try {
    yield* stream.iterator({ destroyOnReturn: false });
  } catch (error) {
    throw brokenBody(error);
  }
}

async function* partsOf(request: FastifyRequest): AsyncGenerator<MultipartFile> {
  try {
    yield* request.files();
  } catch (error) {
    throw brokenBody(error);
  }
}

async function readSpecPart(stream: Readable, maxBytes: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunksOf(stream)) {
    bytes += chunk.length;
    if (bytes > maxBytes)
      throw new ServiceError('too_large', `expected at most ${maxBytes} bytes of JSON (NFFT_MAX_JSON_BYTES)`);
    chunks.push(chunk);
  }
  return parseJson(Buffer.concat(chunks));
}

/** Removes the drafts that `read` has made if it throws. */
async function withDrafts<Result>(
  request: FastifyRequest,
  read: (drafts: Record<string, Upload>) => Promise<Result>,
): Promise<Result> {
  const drafts: Record<string, Upload> = {};
  try {
    return await read(drafts);
  } catch (error) {
    await request.server.services.intake.discard(Object.values(drafts));
    throw error;
  }
}

function receive(request: FastifyRequest, stream: Readable): Promise<Upload> {
  return request.server.services.intake.receive(callerOf(request), chunksOf(stream));
}

function rethrowInside(field: string): (error: unknown) => never {
  return (error) => {
    throw inside(field, error);
  };
}

/** A job's spec, and the drafts of the arrays that came with it. */
export async function readJobBody(
  request: FastifyRequest,
): Promise<{ spec: unknown; uploads: Record<string, Upload> }> {
  if (!request.isMultipart()) return { spec: request.body, uploads: {} };
  return withDrafts(request, async (uploads) => {
    let spec: unknown;
    for await (const { fieldname: name = '', file } of partsOf(request)) {
      if (name !== 'spec' && !inputNames.includes(name)) {
        throw fieldError(
          'invalid_spec',
          name.slice(0, 60) || 'part',
          `unknown part; expected spec or one of ${inputNames.join(', ')}`,
        );
      }
      if (name === 'spec' ? spec !== undefined : name in uploads)
        throw fieldError('invalid_spec', name, 'expected one such part, got two');
      if (name === 'spec')
        spec = await readSpecPart(file, request.server.config.maxJsonBytes).catch(rethrowInside('spec'));
      else uploads[name] = await receive(request, file).catch(rethrowInside(`inputs.${name}`));
    }
    if (spec === undefined)
      throw fieldError('invalid_spec', 'spec', 'expected a part of this name with the job as JSON, got none');
    return { spec, uploads };
  });
}

/** The draft of an array that came as the raw body, or as the one part of a form. */
export function readArrayBody(request: FastifyRequest): Promise<Upload> {
  if (!request.isMultipart()) return receive(request, request.raw);
  return withDrafts(request, async (drafts) => {
    for await (const { file } of partsOf(request)) {
      if (drafts.array) throw new ServiceError('bad_request', 'Expected one part with the array, got more');
      drafts.array = await receive(request, file);
    }
    if (!drafts.array) throw new ServiceError('bad_request', 'Expected one part with the array, got none');
    return drafts.array;
  });
}
