import type { FastifyInstance } from 'fastify';

/** One line and one measurement for each request. The line names the route, never the URL, which could hold a key. */
export function logRequests(app: FastifyInstance): void {
  app.addHook('onRequest', async (request, reply) => {
    reply.headers({ 'x-request-id': request.id, 'x-content-type-options': 'nosniff' });
  });
  app.addHook('onResponse', async (request, reply) => {
    const { method, owner, routeOptions } = request;
    const { statusCode: status, elapsedTime: ms } = reply;
    const route = routeOptions.url ?? 'none';
    app.services.metrics.countRequest(method, route, status, ms);
    const [, kind, id] =
      String(reply.getHeader('location') ?? request.url).match(/\/v1\/(job|array|batch)e?s\/([0-9a-f-]{36})/) ?? [];
    const subject = id && status !== 404 && status !== 401 && { [`${kind}Id`]: id };
    request.log[routeOptions.config.open ? 'debug' : 'info'](
      { method, route, status, ms: Number(ms.toFixed(2)), owner, ...subject },
      'request',
    );
  });
}
