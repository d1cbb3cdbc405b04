/** The console and the API reference. They hold no data, so they need no key, and they load nothing from elsewhere. */
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { projectRoot } from '../../setup/paths.js';
import { codeOf, notFound } from '../../spec/errors.js';
import { varyOn } from '../negotiation.js';
import { consolePage, referencePage } from '../pages.js';
import { prefixOf } from '../prefix.js';

const policy = [
  "default-src 'self'",
  "img-src 'self' blob: data:",
  "style-src 'self' 'unsafe-inline'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

function scriptPath(name: string): string {
  if (name === 'rapidoc-min.js') return join(dirname(createRequire(import.meta.url).resolve('rapidoc')), name);
  if (!/^[a-z-]+\.js$/.test(name)) throw notFound('script', name);
  return join(projectRoot, 'dist/console', name);
}

export async function pageRoutes(app: FastifyInstance): Promise<void> {
  const options = { config: { open: true }, schema: { hide: true } };
  app.addHook('onRequest', async (_request, reply) => {
    reply.headers({
      'content-security-policy': policy,
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-cache',
    });
  });
  for (const [path, page] of Object.entries({ '/': consolePage, '/docs': referencePage })) {
    app.get(path, options, (_request, reply) => reply.type('text/html; charset=utf-8').send(page));
  }
  app.get('/openapi.json', options, async (request, reply) => {
    varyOn(reply, 'X-Forwarded-Prefix');
    // A relative URL counts from the document's own, so it is right under a proxy that does not name its prefix too.
    return { ...app.swagger(), servers: [{ url: prefixOf(request) || '.' }] };
  });
  app.get<{ Params: { name: string } }>('/console/:name', options, async ({ params: { name } }, reply) => {
    const script = await readFile(scriptPath(name)).catch((error) => {
      throw codeOf(error) === 'ENOENT' ? notFound('script', name) : error;
    });
    return reply.type('text/javascript; charset=utf-8').send(script);
  });
}
