/** The private Redis's log after a power cut, and the manual's ways to back up and restore. */
import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { findDamage } from '../../src/redis/log-repair.js';
import { ensureRedisServer } from '../../src/setup/index.js';
import { expectRefusal, scratchFolder, start } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

const small = transform();
const [original, hotBackup] = [scratchFolder(), scratchFolder()];
const jobIds: string[] = [];

/** Runs the manual's commands that follow a comment. */
async function followManual(comment: string, variables: { NFFT_DATA_DIR: string }) {
  const manual = readFileSync(new URL('../../docs/storage.md', import.meta.url), 'utf8');
  const commands = manual.split(`# ${comment}\n`)[1].split('```')[0];
  const PATH = `${dirname(await ensureRedisServer())}:${process.env.PATH}`;
  execFileSync('sh', ['-ec', commands], { cwd: hotBackup, env: { PATH, ...variables }, stdio: 'pipe' });
}

beforeAll(async () => {
  const service = await start('serve', { NFFT_DATA_DIR: original });
  while (jobIds.length < 2) jobIds.push((await service.caller.run(small.inline)).id);
  await followManual('Back up a service that runs', { NFFT_DATA_DIR: original });
  await service.kill('SIGTERM');
});

function copyOfData() {
  const NFFT_DATA_DIR = join(scratchFolder(), "ann's data");
  cpSync(original, NFFT_DATA_DIR, { recursive: true });
  const redisFolder = join(NFFT_DATA_DIR, 'redis');
  const files = readdirSync(redisFolder, { recursive: true, encoding: 'utf8' });
  const logPath = join(redisFolder, files.find((name) => name.endsWith('.aof')) as string);
  const keptCopies = () =>
    readdirSync(redisFolder)
      .filter((name) => name.startsWith('damaged-'))
      .map((name) => readFileSync(join(redisFolder, name)));
  return { settings: { NFFT_DATA_DIR }, logPath, keptCopies };
}

async function expectJobs(settings: { NFFT_DATA_DIR: string }, ids: string[]) {
  const service = await start('serve', settings);
  for (const id of ids) expectClose(await service.caller.output(await service.caller.job(id)), small.exact());
  await service.caller.run(small.inline);
  await service.kill('SIGTERM');
  return service.output;
}

const command = (...words: string[]) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join('')}`;

test.each(['', 'REDIS0009 and its snapshot'])('a log cut at any byte keeps its whole transactions (%#)', (opening) => {
  const writes = [
    opening + command('SELECT', '0'),
    command('MULTI') + command('SET', 'a', '*1') + command('DEL', 'a') + command('EXEC'),
    command('SET', 'b', ''),
    command('multi') + command('DEL', 'b') + command('exec'),
  ];
  const log = Buffer.from(writes.join(''));
  const ends = writes.map((_, index) => writes.slice(0, index + 1).join('').length);
  for (let cut = ends[0]; cut <= log.length; cut++) {
    const soundBytes = Math.max(...ends.filter((end) => end <= cut));
    for (const zeros of [0, log.length - cut, 4096]) {
      const damage = findDamage(Buffer.concat([log.subarray(0, cut), Buffer.alloc(zeros)]));
      expect(damage).toEqual(cut + zeros === soundBytes ? undefined : { soundBytes, hasLaterCommands: false });
    }
  }
});

test('after a power cut `nfft serve` keeps every whole record and the damaged file, and says so', async () => {
  const { settings, logPath, keptCopies } = copyOfData();
  appendFileSync(logPath, `${command('MULTI')}${command('FLUSHALL')}*3\r\n$3\r\nSE${'\0'.repeat(4096)}`);
  const damaged = readFileSync(logPath);
  expect(await expectJobs(settings, jobIds)).toMatch(/as after a power cut.*saved as .*damaged-/);
  expect(keptCopies()).toEqual([damaged]);
});

test('damage in the middle stops the start and changes nothing, and the command that is printed works', async () => {
  const { settings, logPath, keptCopies } = copyOfData();
  const log = readFileSync(logPath, 'latin1');
  // A length that reaches past the end looks, to Redis, like a log that was cut short.
  const at = log.indexOf(`$36\r\n${jobIds[1]}`);
  const damaged = Buffer.from(`${log.slice(0, at)}$9999999${log.slice(at + 3)}`, 'latin1');
  writeFileSync(logPath, damaged);
  const { lines } = await expectRefusal('serve', settings, /whole records follow the damage. Nothing was changed/);
  expect(readFileSync(logPath).equals(damaged)).toBe(true);

  execFileSync('sh', ['-ec', lines.at(-1) as string]);
  await expectJobs(settings, jobIds.slice(0, 1));
  expect(keptCopies()).toEqual([damaged]);
});

test('a backup of a running service is restored whole', async () => {
  const { settings } = copyOfData();
  rmSync(settings.NFFT_DATA_DIR, { recursive: true });
  await followManual('Restore it into a new folder', settings);
  await expectJobs(settings, jobIds);
});
