/** Every error leaves as application/problem+json. */
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { CallError } from '../calls/session.js';
import { type ErrorCode, type Problem, quote, ServiceError } from '../spec/errors.js';

const retryAfterSeconds: Partial<Record<ErrorCode, number>> = {
  queue_unavailable: 1,
  store_unavailable: 2,
  not_ready: 2,
  call_refused: 1,
  queue_quota: 5,
};

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  const seconds = retryAfterSeconds[problem.code];
  if (seconds) reply.header('retry-after', seconds);
  return reply.code(problem.status).type('application/problem+json').send(problem);
}

function restate(error: FastifyError, request: FastifyRequest): ServiceError {
  if (error instanceof ServiceError) return error;
  if (error instanceof CallError) {
    const { code, detail, field } = error.problem;
    return new ServiceError(code, detail, { field });
  }
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    const limit = request.server.config.maxJsonBytes;
    return new ServiceError(
      'too_large',
      `Expected at most ${limit} bytes of JSON (NFFT_MAX_JSON_BYTES); send large arrays as .npy files`,
    );
  }
  if (error.statusCode === 415) {
    const given = quote(request.headers['content-type'] ?? '');
    return new ServiceError(
      'unsupported_media_type',
      `Content-Type: expected application/json, or multipart/form-data with files, got ${given}`,
    );
  }
  if (error.statusCode !== undefined && error.statusCode < 500) return new ServiceError('bad_request', error.message);
  return new ServiceError(
    'internal_error',
    `The API failed; its log has the cause, under the request id ${request.id}`,
    { cause: error },
  );
}

/** What the caller is told. A fault of the service is also logged; a refused call is none. */
export function reportError(error: Error, request: FastifyRequest): Problem {
  const known = restate(error as FastifyError, request);
  const problem = known.toProblem();
  if (problem.status >= 500)
    request.log[problem.code === 'call_refused' ? 'info' : 'error'](
      { err: known.cause, code: problem.code },
      problem.detail,
    );
  return problem;
}

export function handleError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const problem = reportError(error, request);
  // Most clients read no answer until they have sent everything, so the rest of an upload is read and dropped.
  reply.removeHeader('connection');
  request.raw.unpipe().removeAllListeners('readable').resume();
  sendProblem(reply, problem);
}

/** In a hook, because Fastify would first parse the body and complain of that instead. */
export function refuseUnknownRoutes(app: FastifyInstance): void {
  app.addHook('onRequest', async (request, reply) => {
    if (!request.is404) return;
    const url = request.url.split('?')[0];
    const allowed = (['GET', 'HEAD', 'POST', 'DELETE'] as const).filter((method) => app.findRoute({ method, url }));
    if (allowed.length === 0) throw new ServiceError('not_found', `There is no route ${quote(url)}`);
    reply.header('allow', allowed.join(', '));
    throw new ServiceError('method_not_allowed', `Expected ${allowed.join(' or ')}, got ${request.method}`);
  });
}
