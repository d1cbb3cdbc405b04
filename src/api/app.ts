import { randomUUID } from 'node:crypto';
import multipart from '@fastify/multipart';
import { type FastifyBaseLogger, type FastifyInstance, type FastifyRequest, fastify, LogController } from 'fastify';
import type { TSchema } from 'typebox';
import type { Config } from '../config/settings.js';
import { textChecker } from '../spec/check.js';
import { guardAccess } from './access.js';
import { parseJson } from './json-body.js';
import { describeRoutes } from './openapi.js';
import { handleError, refuseUnknownRoutes } from './problems.js';
import { logRequests } from './request-log.js';
import { arrayRoutes } from './routes/arrays.js';
import { batchRoutes } from './routes/batches.js';
import { callRoutes } from './routes/calls.js';
import { eventRoutes } from './routes/events.js';
import { jobRoutes } from './routes/jobs.js';
import { pageRoutes } from './routes/pages.js';
import { periodRoutes } from './routes/periods.js';
import { pictureRoutes } from './routes/pictures.js';
import { referenceRoutes } from './routes/reference.js';
import { statusRoutes } from './routes/status.js';
import type { Services } from './services.js';
import { limitUploadPace } from './upload-pace.js';
import { multipartOptions } from './uploads.js';

function useOwnSchemas(app: FastifyInstance): void {
  app.setValidatorCompiler<TSchema>(({ schema, httpPart }) => {
    // src/spec checks bodies, since a spec may also arrive in a form or through the queue.
    if (httpPart === 'body') return () => true;
    const check = textChecker(schema);
    return (data) => {
      try {
        check(data);
        return true;
      } catch (error) {
        return { error: error as Error };
      }
    };
  });
  // Fastify's own serialiser would drop, in silence, whatever a schema does not list.
  app.setSerializerCompiler(() => JSON.stringify);
}

/** The routes touch `services` only while they answer, so the OpenAPI document can be made without any. */
export async function buildApp(config: Config, services: Services, log: FastifyBaseLogger): Promise<FastifyInstance> {
  const app = fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: () => randomUUID(),
    bodyLimit: config.maxJsonBytes,

    return503OnClosing: false,
    frameworkErrors: handleError,
  });
  app.decorate('config', config).decorate('services', services);
  useOwnSchemas(app);
  app.setErrorHandler(handleError);
  logRequests(app);
  limitUploadPace(app);
  await guardAccess(app);
  refuseUnknownRoutes(app);

  // Many clients label even an empty POST, such as a cancel, as a form.
  app.addHook('onRequest', async ({ headers }) => {
    if (headers['content-length'] === '0') delete headers['content-type'];
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_request: FastifyRequest, body: Buffer) =>
    body.length === 0 ? undefined : parseJson(body, config),
  );
  await app.register(multipart, multipartOptions);
  await describeRoutes(app);
  for (const routes of [
    jobRoutes,
    callRoutes,
    eventRoutes,
    pictureRoutes,
    periodRoutes,
    arrayRoutes,
    batchRoutes,
    statusRoutes,
    pageRoutes,
    referenceRoutes,
  ])
    await app.register(routes);
  return app;
}
