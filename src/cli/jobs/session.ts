/** What every job command runs inside: a service to talk to, a progress bar, and Ctrl-C. */
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '../../client/client.js';
import type { CallOptions, ClientProgress } from '../../client/transport.js';
import { loadConfig } from '../../config/load.js';
import { messageOf } from '../../spec/errors.js';
import { exitCodeOf, exitCodes } from './exit.js';

/** What a command has before there is a service. */
export interface Workspace {
  /** A temporary folder, which is made when first asked for and goes when the command ends. */
  scratch: () => Promise<string>;
  signal: AbortSignal;
}

export type Work = (session: Session) => Promise<void>;

export interface Session extends Workspace, Pick<CallOptions, 'onProgress'> {
  client: Client;
  /** Prints a line of the result. */
  print: (text: string) => void;
}

const barWidth = 30;
const redrawMs = 100;

export function serviceUrl(flags: { url?: string }): string | undefined {
  return flags.url || process.env.NFFT_URL || undefined;
}

function clearBar(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
}

export function warn(text: string): void {
  clearBar();
  console.error(`nfft: warning: ${text}`);
}

function progressBar(): (progress: ClientProgress) => void {
  let drawnAt = 0;
  return ({ stage, done, total }) => {
    if (performance.now() - drawnAt < redrawMs) return;
    drawnAt = performance.now();
    const share = Math.min(done / total, 1);
    const bar = total ? `${'█'.repeat(share * barWidth).padEnd(barWidth, '░')} ${Math.floor(100 * share)}%` : '';
    process.stderr.write(`\r\x1b[K${stage.padEnd(9)}${bar}`);
  };
}

/** It takes the worker's settings from the environment, but shares nothing: not a Redis, a store, a port or a key. */
async function withPrivateService(backend: string | undefined, use: (client: Client) => Promise<void>): Promise<void> {
  const [{ startAll }, { createLog }] = await Promise.all([import('../roles.js'), import('../../runtime/log.js')]);
  const inherited = Object.entries(process.env).filter(([name]) => !/^NFFT_(REDIS|STORE_URL|API_KEYS)/.test(name));
  const key = randomBytes(24).toString('hex');
  const dataDir = await mkdtemp(join(tmpdir(), 'nfft-'));
  try {
    const flags = { dataDir, host: '127.0.0.1', port: '0', logLevel: 'silent', drainSeconds: '1', backend };
    const config = loadConfig(flags, {
      NFFT_BACKEND: 'auto',
      ...Object.fromEntries(inherited),
      NFFT_API_KEYS: `cli:${key}`,
    });
    const service = await startAll(config, createLog(config, 'serve'));
    await use(new Client({ url: service.url, key })).finally(() => service.stop());
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

/** Ends the process with the status that fits. `prepare` checks the command line before any service starts. */
export async function runSession(
  flags: { url?: string; backend?: string; mayBePrivate?: boolean },
  prepare: (workspace: Workspace) => Work | Promise<Work>,
): Promise<never> {
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => interrupt.abort());
  // A reader such as `head` may leave early, and the private service must still be cleared away.
  process.stdout.on('error', () => {});
  const print = (text: string): void => {
    clearBar();
    process.stdout.write(`${text}\n`);
  };
  let folder: Promise<string> | undefined;
  const workspace = { scratch: () => (folder ??= mkdtemp(join(tmpdir(), 'nfft-'))), signal: interrupt.signal };
  try {
    const work = await prepare(workspace);
    const onProgress = process.stderr.isTTY ? progressBar() : undefined;
    const use = (client: Client): Promise<void> => work({ ...workspace, client, print, onProgress });
    const url = serviceUrl(flags);
    await (url || !flags.mayBePrivate ? use(new Client({ url })) : withPrivateService(flags.backend, use));
    clearBar();
  } catch (error) {
    clearBar();
    console.error(`nfft: ${interrupt.signal.aborted ? 'interrupted' : messageOf(error)}`);
    process.exitCode = interrupt.signal.aborted ? exitCodes.interrupted : exitCodeOf(error);
  }
  await folder?.then((path) => rm(path, { recursive: true, force: true })).catch(() => {});
  await new Promise((resolve) => process.stdout.write('', resolve));
  process.exit();
}
