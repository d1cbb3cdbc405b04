/** The baselines' far side, in a process of its own as the service's is: a BullMQ worker that does nothing, and Fastify on files. */
import { createWriteStream } from 'node:fs';
import { copyFile, open } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Worker } from 'bullmq';
import { fastify } from 'fastify';

const [socket, folder] = process.argv.slice(2);
let uploads = 0;
/** New files each time, as the service has. */
const fileOf = (role: string): string => join(folder, `bare-${role}-${uploads}`);
const highWaterMark = 2 ** 20;

await new Worker('bare', async () => {}, { connection: { path: socket }, concurrency: 32 }).waitUntilReady();

const app = fastify();
app.addContentTypeParser('*', (_request, _body, done) => done(null));
app.post('/upload', async ({ raw }) => {
  uploads++;
  await pipeline(raw, createWriteStream(fileOf('input'), { highWaterMark, flush: true }));
  return '';
});
// Stands for the engine writing its output, and is not timed.
app.get('/compute', () => copyFile(fileOf('input'), fileOf('output')).then(() => ''));
app.get('/download', async () => {
  const file = await open(fileOf('output'), 'r+');
  await file.datasync();
  return file.createReadStream({ highWaterMark });
});
process.on('disconnect', () => process.exit());
console.log(`Ready at ${await app.listen({ host: '127.0.0.1', port: 0 })}`);
