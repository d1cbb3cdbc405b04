/** The console's page and scripts. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { projectRoot } from '../../setup/paths.js';
import { codeOf, notFound } from '../../spec/errors.js';
import { addPageHeaders, pageOptions } from '../page-headers.js';
import { consolePage } from '../pages.js';

function scriptPath(name: string): string {
  if (!/^[a-z-]+\.js$/.test(name)) throw notFound('script', name);
  return join(projectRoot, 'dist/console', name);
}

export async function pageRoutes(app: FastifyInstance): Promise<void> {
  addPageHeaders(app);
  app.get('/', pageOptions, (_request, reply) => reply.type('text/html; charset=utf-8').send(consolePage));
  app.get<{ Params: { name: string } }>('/console/:name', pageOptions, async ({ params: { name } }, reply) => {
    const script = await readFile(scriptPath(name)).catch((error) => {
      throw codeOf(error) === 'ENOENT' ? notFound('script', name) : error;
    });
    return reply.type('text/javascript; charset=utf-8').send(script);
  });
}
