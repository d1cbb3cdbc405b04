import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Program, scratchFolder } from '../support/processes.js';
import { expectConsole, expectRightJob, outsidePath, run, snapshot, untilReady } from './outside.js';

/** Both installs put the package at one path, so that ccache compiles it once. */
const home = join(scratchFolder(), 'home');
const installed = join(home, 'lib/node_modules/nfft-service');

function emptyHome() {
  rmSync(home, { recursive: true, force: true });
  mkdirSync(join(home, 'lib'), { recursive: true });
}

async function expectServes(command: string[], cwd: string) {
  const settings = { PATH: outsidePath, NFFT_PREBUILT: '', NFFT_PORT: 0, NFFT_DATA_DIR: scratchFolder() };
  const server = new Program(command, settings, cwd);
  const url = await untilReady(server);
  await expectRightJob(url);
  await expectConsole(url);
  expect(await server.kill('SIGTERM')).toBe(0);
  return server.output;
}

it('npm start alone serves from a fresh clone, and builds nothing the second time', async () => {
  const clone = await snapshot(scratchFolder());
  expect(await expectServes(['npm', 'start'], clone)).toContain('building the cpu addon');
  expect(await expectServes(['npm', 'start'], clone)).not.toMatch(/nfft setup:|added \d+ packages/);
});

it("npm pack's tarball installs a command that serves", async () => {
  emptyHome();
  const source = await snapshot(scratchFolder());
  await run(['npm', 'ci'], source);
  await run(['npm', 'pack', '--pack-destination', home], source);
  const tarball = readdirSync(home).find((name) => name.endsWith('.tgz'));
  await run(['npm', 'install', '--global', '--prefix', home, `./${tarball}`], home);
  await expectServes([join(home, 'bin/nfft'), 'serve'], home);
  expect(readdirSync(installed)).not.toContain('test');
});

it('a git URL installs a dependency that imports and serves', async () => {
  emptyHome();
  const project = join(home, 'lib');
  writeFileSync(join(project, 'package.json'), '{}');
  await run(['npm', 'install', `git+file://${await snapshot(scratchFolder())}`], project);
  await run(['node', '--input-type=module', '--eval', "import 'nfft-service'"], project);
  await expectServes([join(project, 'node_modules/.bin/nfft'), 'serve'], project);
});
