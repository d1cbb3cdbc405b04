/** `npm run bench:service`: what the service adds to the engine's time, beside bare BullMQ and bare Fastify. */
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Queue, QueueEvents } from 'bullmq';
import { Command } from 'commander';
import { projectRoot } from '../../src/setup/paths.js';
import { type Figure, figures, median, type Sides } from './figures.js';

const options = new Command('npm run bench:service --')
  .option('--backend <name>', 'cuda or cpu', 'auto')
  .option('--filter <pattern>', 'only figures whose name matches', '')
  .option('--rounds <count>', 'rounds behind each median, after one that warms up', Number, 3)
  .option('--scratch <folder>', 'where to put the data, about 3 GB; its disk is part of the result', tmpdir())
  .parse()
  .opts<{ backend: string; filter: string; rounds: number; scratch: string }>();

const children: ChildProcess[] = [];

/** Resolves with the URL that the program says it is ready at. */
function startServer(script: string, parameters: string[]): Promise<string> {
  const child = fork(script, parameters, { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  children.push(child);
  const input = child.stdout as NodeJS.ReadableStream;
  return new Promise((resolve, reject) => {
    child.once('exit', () => reject(new Error(`${script} did not start`)));
    const lines = createInterface({ input }).on('line', (line) => {
      const url = line.match(/Ready at ([^"\s]+)/)?.[1];
      if (!url) return;
      lines.close();
      input.resume();
      resolve(url);
    });
  });
}

async function printRow({ name, target }: Figure, measure: Awaited<ReturnType<Figure['prepare']>>): Promise<void> {
  await measure();
  const rounds = [];
  for (let round = 0; round < options.rounds; round++) rounds.push(await measure());
  const [ours, bare] = [median(rounds.map((each) => each.ours)), median(rounds.map((each) => each.bare))];
  const cells = [
    name,
    Number(ours.toPrecision(3)),
    Number(bare.toPrecision(3)),
    `${(ours / bare).toFixed(2)}×`,
    `${target}×`,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}

const folder = mkdtempSync(join(options.scratch, 'nfft-bench-'));
try {
  const serve = ['serve', '--port', '0', '--data-dir', folder, '--backend', options.backend];
  const url = await startServer(join(projectRoot, 'dist/cli/main.js'), serve);
  const connection = { path: join(folder, 'redis', 'socket') };
  const bareUrl = await startServer(join(import.meta.dirname, 'bare-main.js'), [connection.path, folder]);
  const sides: Sides = {
    url,
    bareUrl,
    queue: new Queue('bare', { connection }),
    events: new QueueEvents('bare', { connection, lastEventId: '0' }),
  };
  // Each of the 32 callers listens on the queue.
  sides.queue.setMaxListeners(0);
  console.log('| Figure | Service, ms | Baseline, ms | Ratio | Target |\n|---|---|---|---|---|');
  for (const figure of figures.filter(({ name }) => name.match(options.filter)))
    await printRow(figure, await figure.prepare(sides));
  await Promise.all([sides.queue.close(), sides.events.close()]);
} finally {
  for (const child of children.reverse()) {
    if (child.kill()) await once(child, 'exit');
  }
  rmSync(folder, { recursive: true, force: true });
}
