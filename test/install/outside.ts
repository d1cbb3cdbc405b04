/** Using the project as others get it: outside the checkout, with none of its settings. */
import { execFile } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { projectRoot } from '../../src/setup/paths.js';
import { Caller } from '../support/caller.js';
import { type Program, until } from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

const buildTimeoutMs = 1_500_000;

/** `npm run` puts the checkout's tools on PATH. NFFT_TEST_NODE names the folder of another Node to use. */
export const outsidePath = [process.env.NFFT_TEST_NODE, ...process.env.PATH!.split(delimiter)]
  .filter((folder) => folder && !folder.startsWith(join(projectRoot, 'node_modules')))
  .join(delimiter);

export async function run(command: string[], cwd: string, settings: Record<string, string> = {}) {
  const env = { ...process.env, npm_config_local_prefix: undefined, PATH: outsidePath, ...settings };
  const { stdout } = await promisify(execFile)(command[0], command.slice(1), { cwd, env, maxBuffer: 2 ** 26 });
  return stdout;
}

/** A repository of one commit that holds the working tree, so that what is not committed yet is tested too. */
export async function snapshot(folder: string) {
  await run(
    [
      'sh',
      '-c',
      'git ls-files -z -co --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$0"',
      folder,
    ],
    projectRoot,
  );
  await run(['git', 'init', '--quiet'], folder);
  await run(['git', 'add', '--all'], folder);
  await run(
    ['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '--quiet', '-m', 'Snapshot'],
    folder,
  );
  return folder;
}

export async function untilReady(program: Program) {
  await until(() => !program.running || program.output.includes('"msg":"Ready'), buildTimeoutMs);
  return (await program.printed(/"msg":"Ready(?: at ([^"]+))?"/))[1];
}

/** The console's libraries are not installed with the service, so its bundle must have come along. */
export async function expectConsole(url: string) {
  for (const name of ['main.js', 'drawing.js', 'styles.css']) {
    expect((await fetch(`${url}/console/${name}`, { method: 'HEAD' })).status, name).toBe(200);
  }
}

export async function expectRightJob(url: string, secret?: string) {
  const caller = new Caller(url, secret);
  const problem = transform({ modes: [40, 50], count: 3000 });
  expectClose(await caller.output(await caller.run(problem.spec, problem.files())), problem.exact());
}
