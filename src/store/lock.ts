import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { messageOf } from '../spec/errors.js';

/**
 * Locks a file, and returns the descriptor that holds the lock, or undefined if another holds it. The kernel frees
 * it when the last copy of the descriptor closes, so kill -9 leaves nothing stale. Node has no flock of its own.
 */
export async function lockFile(path: string, waitSeconds = 0): Promise<number | undefined> {
  const descriptor = openSync(path, 'a');
  const flock = spawn('flock', ['--wait', String(waitSeconds), '3'], {
    stdio: ['ignore', 'ignore', 'inherit', descriptor],
  });
  const [status] = await once(flock, 'exit').catch((error) => {
    throw new Error(`Cannot run flock, which comes with util-linux: ${messageOf(error)}`);
  });
  if (status === 0) return descriptor;
  closeSync(descriptor);
  if (status === 1) return undefined;
  throw new Error(`Cannot lock ${path}: flock ended with status ${status}`);
}
