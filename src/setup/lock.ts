import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { Host } from './host.js';

const retryMs = 200;

async function tryListen(address: string): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen({ path: address, exclusive: true }), 'listening');
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

/**
 * Lets one process at a time install or build in the project. The lock is an abstract socket, which the kernel frees
 * however its owner ends, and which needs no writable folder.
 */
export async function withSetupLock<Result>(host: Host, work: () => Promise<Result>): Promise<Result> {
  const address = `\0nfft-setup-${createHash('sha256').update(host.root).digest('hex')}`;
  let lock = await tryListen(address);
  if (!lock) host.say('waiting for another process that is setting this project up');
  while (!lock) {
    await setTimeout(retryMs);
    lock = await tryListen(address);
  }
  try {
    return await work();
  } finally {
    lock.close();
  }
}
