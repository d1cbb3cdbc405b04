/** The API reference: its page, its scripts and the OpenAPI document. */
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { projectRoot } from '../../setup/paths.js';
import { codeOf, notFound } from '../../spec/errors.js';
import { varyOn } from '../negotiation.js';
import { addPageHeaders, pageOptions } from '../page-headers.js';
import { prefixOf } from '../prefix.js';
import { referencePage } from '../reference/page.js';

function scriptPath(name: string): string {
  if (name === 'rapidoc-min.js') return createRequire(import.meta.url).resolve('rapidoc');
  if (!/^[a-z-]{1,40}\.js$/.test(name)) throw notFound('script', name);
  return join(projectRoot, 'dist/reference', name);
}

export async function referenceRoutes(app: FastifyInstance): Promise<void> {
  addPageHeaders(app);
  app.get('/docs', pageOptions, (_request, reply) => reply.type('text/html; charset=utf-8').send(referencePage));
  app.get('/openapi.json', pageOptions, async (request, reply) => {
    varyOn(reply, 'X-Forwarded-Prefix');
    // A relative URL counts from the document's own, so it is right under a proxy that does not name its prefix too.
    return { ...app.swagger(), servers: [{ url: prefixOf(request) || '.' }] };
  });
  app.get<{ Params: { name: string } }>('/reference/:name', pageOptions, async ({ params: { name } }, reply) => {
    const script = await readFile(scriptPath(name)).catch((error) => {
      throw codeOf(error) === 'ENOENT' ? notFound('script', name) : error;
    });
    return reply.type('text/javascript; charset=utf-8').send(script);
  });
}
