// For `node --expose-gc --import`. On SIGUSR2, collects the garbage and writes what is left to a file named by the pid.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

async function report() {
  // Buffers and the addon's objects go only after the collection that finds them dead.
  for (let round = 0; round < 2; round++) {
    globalThis.gc();
    await sleep(50);
  }
  const path = join(process.env.MEMORY_REPORTS, String(process.pid));
  writeFileSync(`${path}.part`, JSON.stringify(process.memoryUsage()));
  renameSync(`${path}.part`, path);
}

process.on('SIGUSR2', () => void report());
