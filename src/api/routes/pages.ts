/** The console: its page, its bundled files, and the operations that its form follows. */
import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { projectRoot } from '../../setup/paths.js';
import { notFound } from '../../spec/errors.js';
import { operations } from '../../spec/operations/index.js';
import { addPageHeaders, pageOptions } from '../page-headers.js';
import { consolePage } from '../pages.js';

const folder = join(projectRoot, 'dist/console');
const types: Record<string, string | undefined> = { '.js': 'text/javascript', '.css': 'text/css' };

export async function pageRoutes(app: FastifyInstance): Promise<void> {
  addPageHeaders(app);
  app.get('/', pageOptions, (_request, reply) => reply.type('text/html; charset=utf-8').send(consolePage));
  app.get('/console/operations.json', pageOptions, async () =>
    operations.map(({ name, schema, inputs }) => ({ name, schema, inputs })),
  );
  app.get<{ Params: { name: string } }>('/console/:name', pageOptions, async ({ params: { name }, headers }, reply) => {
    if (!(await readdir(folder)).includes(name)) throw notFound('file', name);
    const file = await readFile(join(folder, name));
    // The plotting library is large, so a browser that has it is not sent it again.
    const tag = `"${createHash('sha256').update(file).digest('base64url')}"`;
    reply.header('etag', tag);
    if (headers['if-none-match']?.includes(tag)) return reply.code(304).send();
    return reply.type(`${types[extname(name)] ?? 'text/plain'}; charset=utf-8`).send(file);
  });
}
