import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { readFleet } from '../../queue/fleet.js';
import { ServiceError } from '../../spec/errors.js';
import { Key, WorkerInfo } from '../../spec/resources.js';
import { content, json, problems } from '../openapi.js';

const tags = ['status'];
const Status = Type.Object({ status: Type.String() });
const Workers = Type.Object({
  workers: Type.Array(WorkerInfo),
  queuedJobs: Type.Integer(),
  runningJobs: Type.Integer(),
});

export async function statusRoutes(app: FastifyInstance): Promise<void> {
  const probe = (operationId: string, summary: string) => ({
    config: { open: true },
    schema: { operationId, summary, tags, security: [], response: { 200: json(Status, 'Yes'), ...problems } },
  });

  app.get('/healthz', probe('checkHealth', 'Is this process alive?'), async () => ({ status: 'ok' }));

  app.get('/readyz', probe('checkReady', 'Could a job run now?'), async () => {
    const { ledger, store } = app.services;
    const [{ workers }] = await Promise.all([readFleet(ledger), store.check()]);
    if (workers.length === 0) throw new ServiceError('not_ready', 'No worker is up');
    return { status: 'ready' };
  });

  const keySchema = {
    operationId: 'getKey',
    summary: 'Say whose key this is, and whether the service needs one',
    tags,
    response: { 200: json(Key, 'The key is known, or none is needed'), ...problems },
  };
  app.get('/v1/key', { schema: keySchema }, async ({ owner }, reply): Promise<Key> => {
    reply.header('cache-control', 'no-store');
    return { name: owner, required: Boolean(app.config.apiKeys) };
  });

  const workersSchema = {
    operationId: 'listWorkers',
    summary: 'List the workers that are up, with their devices and settings',
    tags,
    response: { 200: json(Workers, 'The workers, and the jobs of all keys'), ...problems },
  };
  app.get('/v1/workers', { schema: workersSchema }, async () => {
    const { workers, backlog, runningJobs } = await readFleet(app.services.ledger);
    return { workers, queuedJobs: Object.values(backlog).reduce((sum, count) => sum + count, 0), runningJobs };
  });

  const metricsSchema = {
    operationId: 'getMetrics',
    summary: 'Read the metrics',
    tags,
    response: { 200: content({ 'text/plain': Type.String() }, "Prometheus's text format"), ...problems },
  };
  app.get('/metrics', { schema: metricsSchema }, async (_request, reply) => {
    const { ledger, metrics } = app.services;
    const fleet = await readFleet(ledger).catch(() => undefined);
    return reply.type(metrics.contentType).send(await metrics.render(fleet));
  });
}
