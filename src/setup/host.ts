/** The machine as set-up sees it: where the project is, which programs there are, and whom to ask. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { environmentPath, projectRoot } from './paths.js';

export interface Host {
  root: string;
  env: NodeJS.ProcessEnv;
  isRoot: boolean;
  /** False when nobody is there to answer. */
  confirm(question: string): Promise<boolean>;
  say(message: string): void;
}

/** A failure whose message already says what to do, and that needs no stack trace. */
export class SetupError extends Error {}

async function confirmOnTerminal(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await terminal.question(`${question} [y/N] `)).trim());
  } finally {
    terminal.close();
  }
}

export function thisHost(): Host {
  return {
    root: projectRoot,
    env: process.env,
    isRoot: process.getuid?.() === 0,
    confirm: confirmOnTerminal,
    say: (message) => process.stderr.write(`nfft setup: ${message}\n`),
  };
}

/** The project's own programs come first: they were installed because the machine's were missing or too old. */
function searchPath(host: Host): string[] {
  return [join(environmentPath(host.root), 'bin'), ...(host.env.PATH ?? '').split(delimiter).filter(Boolean)];
}

function childEnvironment(host: Host): NodeJS.ProcessEnv {
  return { ...host.env, PATH: searchPath(host).join(delimiter) };
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The path of the first of `names` that exists. A name may be a path already, or an unset variable. */
export function findProgram(host: Host, ...names: (string | undefined)[]): string | undefined {
  return names.flatMap((name) => (name ? searchPath(host).map((folder) => resolve(folder, name)) : [])).find(isProgram);
}

/** What a quick program prints, or undefined if it is missing or fails. */
export function outputOf(host: Host, program: string, parameters: string[], input = ''): string | undefined {
  const options = { env: childEnvironment(host), input, encoding: 'utf8', timeout: 60_000 } as const;
  const { status, stdout } = spawnSync(program, parameters, options);
  return status === 0 ? stdout : undefined;
}

/** Runs a program to its end. Its output goes to stderr, because stdout carries the service's log. */
export async function run(host: Host, program: string, parameters: string[], name = basename(program)): Promise<void> {
  const child = spawn(program, parameters, { cwd: host.root, env: childEnvironment(host), stdio: ['inherit', 2, 2] });
  const [status, signal] = await once(child, 'exit');
  if (status !== 0) throw new SetupError(`${name} failed with ${signal ?? `exit status ${status}`}.`);
}
