import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from './caller.js';
import { type Service, until } from './processes.js';

/** Spread one of these into a spec. `hold` keeps a job running, with progress, until `release` or a cancel. */
export const faults = {
  hold: { verify: 900_001 },
  crash: { verify: 900_002 },
  hang: { verify: 900_003 },
  poisonOnce: { verify: 900_004 },
  manyLaunches: { verify: 900_005 },
  longError: { verify: 900_006 },
};

/** The NODE_OPTIONS that load these files of this folder first. */
export function preloading(...files: string[]) {
  return files.map((file) => `--import ${new URL(file, import.meta.url).href}`).join(' ');
}

/** Settings of a worker that obeys `faults`. */
export const withFaults = {
  NODE_OPTIONS: preloading('inject-faults.js'),
  TEST_FAULTS: JSON.stringify(Object.fromEntries(Object.entries(faults).map(([name, { verify }]) => [verify, name]))),
};

export function release({ settings }: Service) {
  writeFileSync(join(settings.NFFT_DATA_DIR, 'release'), '');
}

export function untilRunning(caller: Caller, id: string, attempt = 1) {
  return until(async () => {
    const job = await caller.job(id);
    return job.status === 'running' && job.attempts === attempt && job;
  });
}
