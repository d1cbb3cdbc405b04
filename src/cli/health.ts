/** `nfft health`: the probe that a container runs on itself, with the settings of the role beside it. */
import { once } from 'node:events';
import { get } from 'node:http';
import { hostname } from 'node:os';
import { Argument, type Command } from 'commander';
import { loadConfig, requireRedis } from '../config/load.js';
import type { Config } from '../config/settings.js';

const timeoutMs = 5000;

async function checkApi({ host, port }: Config): Promise<void> {
  const address = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  const url = `http://${address.includes(':') ? `[${address}]` : address}:${port}/healthz`;
  // With an agent of its own, the request never goes to a proxy that the environment names.
  const request = get(url, { agent: false, signal: AbortSignal.timeout(timeoutMs) });
  const [response] = await once(request, 'response').catch(() => []);
  const status = response?.resume().statusCode;
  if (status !== 200) throw new Error(`${url} ${status ? `answers ${status}` : 'does not answer'}`);
}

/** A worker has no port. It is well if Redis has heard from it lately, which it has only after its self-test. */
async function checkWorker(config: Config): Promise<void> {
  const [{ Ledger }, { readFleet }, { createLog }] = await Promise.all([
    import('../queue/ledger.js'),
    import('../queue/fleet.js'),
    import('../runtime/log.js'),
  ]);
  const ledger = await Ledger.connect(requireRedis(config), createLog({ logLevel: 'silent' }, 'health'));
  const { workers } = await readFleet(ledger).finally(() => ledger.close());
  if (!workers.some(({ host }) => host === hostname())) throw new Error(`No worker of ${hostname()} is up`);
}

export function addHealthCommand(program: Command): void {
  program
    .command('health')
    .description("Fail unless this machine's API answers, or a worker of this machine is up")
    .addArgument(new Argument('<role>').choices(['api', 'worker']))
    .action((role: 'api' | 'worker') => (role === 'api' ? checkApi : checkWorker)(loadConfig()));
}
