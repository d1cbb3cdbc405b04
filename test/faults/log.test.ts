/** A log whose reader stops. */
import { execFileSync } from 'node:child_process';
import { constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { projectRoot } from '../../src/setup/paths.js';
import { Program, scratchFolder, start, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

test('the API and its worker go on while nobody reads, and the lines come later', async () => {
  const service = await start('serve');
  const { caller, child } = service;
  const problem = transform();
  child.stdout!.pause();
  onTestFinished(() => void child.stdout!.resume());
  // More lines than the socket holds, from each process.
  const inputs = await caller.store(problem.files());
  const batch = await caller.acceptBatch(Array(600).fill({ ...problem.spec, inputs }));
  for (let count = 0; count < 1000; count++) await caller.workers();
  expect((await caller.endedBatch(batch.id)).counts.completed).toBe(600);

  // The worker that replaces this one inherits the same output.
  const [{ pid }] = await caller.workers();
  process.kill(pid, 'SIGKILL');
  expectClose(await caller.output(await caller.run(problem.spec, problem.files())), problem.exact());

  child.stdout!.resume();
  await until(() => service.records.filter(({ route }) => route === '/v1/workers').length === 1001);
});

const lineCount = 50_000;

/** Logs 10 MB into a pipe that nobody reads yet, says so on standard error, and then runs `ending`. */
async function flood(ending: string) {
  const pipe = join(scratchFolder(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const fd = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
  const script = `
    import { createLog } from ${JSON.stringify(join(projectRoot, 'dist/runtime/log.js'))};
    const log = createLog({ logLevel: 'info' }, 'test');
    for (let index = 0; index < ${lineCount}; index++) log.info({ index }, 'é'.repeat(50));
    log.info('last words');
    console.error('flooded');
    ${ending}`;
  const node = [process.execPath, '--input-type=module', '--eval', script];
  const program = new Program(['sh', '-c', 'exec "$@" >"$0"', pipe, ...node]);
  await program.printed(/flooded/);
  const read = async () => {
    const records = [];
    for await (const line of createInterface({ input: new Socket({ fd, writable: false }) })) {
      records.push(JSON.parse(line));
      if (records.at(-1).droppedLines) await program.kill();
    }
    return records;
  };
  return { program, read };
}

test.each([
  ['while it runs', 'setInterval(() => {}, 1000)'],
  ['as it exits', 'process.exit(0)'],
])('a reader that returns %s gets the newest lines, whole, and a count of the rest', async (_, ending) => {
  const records = await (await flood(ending)).read();
  const [lastWords, { droppedLines }] = records.splice(-2);
  expect(lastWords.msg).toBe('last words');
  expect(records.length + droppedLines).toBe(lineCount);
  expect(JSON.stringify(records).length).toBeLessThan(2 * 2 ** 20);
});

test('a reader that never returns does not prevent an exit', async () => {
  expect(await (await flood('process.exit(3)')).program.exited).toBe(3);
});
