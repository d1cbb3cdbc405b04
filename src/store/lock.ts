import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type FileHandle, open } from 'node:fs/promises';
import { messageOf } from '../spec/errors.js';

/**
 * Locks a file, and returns the handle that holds the lock, or undefined if another holds it. The kernel frees
 * it when the last copy of the descriptor closes, so kill -9 leaves nothing stale. Node has no flock of its own.
 * The caller keeps the handle, which Node would otherwise close as garbage.
 */
export async function lockFile(path: string, waitSeconds = 0): Promise<FileHandle | undefined> {
  const file = await open(path, 'a');
  const flock = spawn('flock', ['--wait', String(waitSeconds), '3'], {
    stdio: ['ignore', 'ignore', 'inherit', file.fd],
  });
  const [status] = await once(flock, 'exit').catch((error) => {
    throw new Error(`Cannot run flock, which comes with util-linux: ${messageOf(error)}`);
  });
  if (status === 0) return file;
  await file.close();
  if (status === 1) return undefined;
  throw new Error(`Cannot lock ${path}: flock ended with status ${status}`);
}
