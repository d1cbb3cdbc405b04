import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Host } from '../../src/setup/host.js';
import { projectRoot } from '../../src/setup/paths.js';

/** An empty project on a machine whose PATH holds only the programs that a test puts there. */
export function emptyMachine(overrides: Partial<Host> = {}) {
  const root = mkdtempSync(join(tmpdir(), 'nfft setup '));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const said: string[] = [];
  const host: Host = {
    root,
    env: { PATH: join(root, 'bin') },
    isRoot: false,
    confirm: async () => false,
    say: (message) => said.push(message),
    ...overrides,
  };
  const write = (name: string, text: string | Buffer) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: 0o755 });
    return join(root, name);
  };
  const log = join(root, 'calls');
  /** A program that records its call and then runs `body`. */
  const program = (name: string, body = '') =>
    write(name, `#!/bin/sh\nPATH=/usr/bin:/bin\necho "\${0##*/} $*" >> '${log}'\n${body}\n`);
  const calls = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  return { host, root, said, write, program, calls };
}

export const tinyBinding = (value: string) => `#include <node_api.h>
#include "build_options.h"
int elsewhere();
NAPI_MODULE_INIT() {
  napi_value value;
  napi_create_int32(env, ${value}, &value);
  return value;
}
`;

/** The real build files and the real tools, around an addon of a few lines whose export is a number. */
export function tinyProject(value = 'NFFT_DEFAULT_CUT_OFF') {
  const machine = emptyMachine();
  machine.host.env = { ...process.env, NFFT_PREBUILT: '', CUDAToolkit_ROOT: join(machine.root, 'toolkit') };
  for (const name of ['CUDA_HOME', 'CUDA_PATH', 'CUDA_INSTALL_PATH']) delete machine.host.env[name];
  for (const name of ['package.json', 'CMakeLists.txt', 'cmake']) {
    cpSync(join(projectRoot, name), join(machine.root, name), { recursive: true });
  }
  for (const name of ['node_modules', '.deps']) {
    if (existsSync(join(projectRoot, name))) symlinkSync(join(projectRoot, name), join(machine.root, name));
  }
  machine.write('native/binding/addon.cpp', tinyBinding(value));
  return machine;
}
