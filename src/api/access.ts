/** Who may call: holders of a key, or, with no keys, programs on this machine. */
import { createHash } from 'node:crypto';
import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Config } from '../config/settings.js';
import { type ApiKey, localOwner } from '../config/values.js';
import { isLoopback } from '../runtime/loopback.js';
import { fieldError, quote, ServiceError } from '../spec/errors.js';

export function checkExposure({ host, apiKeys }: Config): void {
  if (apiKeys || isLoopback(host)) return;
  throw new Error(
    `NFFT_HOST ${host} is open to other machines, so it needs keys. Set NFFT_API_KEYS to name:secret,name:secret.`,
  );
}

/** Without keys, a web page could otherwise reach the service through its visitor's browser. */
function checkLocal({ headers: { host = '', origin } }: FastifyRequest): void {
  if (!isLoopback(host.replace(/:\d+$/, ''))) {
    throw fieldError(
      'forbidden_host',
      'Host',
      `expected localhost or a loopback address, as no keys are set, got ${quote(host)}`,
    );
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw fieldError('forbidden_host', 'Origin', `expected http://${host}, as no keys are set, got ${quote(origin)}`);
  }
}

/** Looking up a digest takes no longer for a nearly right secret. */
function digest(secret: string): string {
  return createHash('sha256').update(secret).digest('base64');
}

async function requireKeys(app: FastifyInstance, keys: ApiKey[]): Promise<void> {
  const owners = new Map(keys.map(({ name, secret }) => [digest(secret), name]));
  const max = app.config.requestsPerMinute;
  await app.register(rateLimit, {
    global: false,
    max,
    timeWindow: 60_000,
    keyGenerator: ({ owner }) => owner,
    allowList: ({ owner }) => owner === '',
    errorResponseBuilder: () =>
      new ServiceError('rate_limited', `The key is past its ${max} requests a minute (NFFT_REQUESTS_PER_MINUTE)`),
  });
  app.addHook('onRequest', async (request, reply) => {
    if (request.routeOptions.config.open) return;
    const secret = request.headers.authorization?.match(/^Bearer +(\S+)$/i)?.[1];
    const owner = secret && owners.get(digest(secret));
    if (!owner) {
      reply.header('www-authenticate', 'Bearer');
      throw fieldError(
        'unauthorized',
        'Authorization',
        secret ? 'this key is not known' : 'expected "Bearer" and a key',
      );
    }
    request.owner = owner;
  });
  app.addHook('onRequest', app.rateLimit());
}

export async function guardAccess(app: FastifyInstance): Promise<void> {
  const { apiKeys } = app.config;
  app.decorateRequest('owner', apiKeys ? '' : localOwner);
  if (apiKeys) await requireKeys(app, apiKeys);
  else app.addHook('onRequest', async (request) => checkLocal(request));
}
