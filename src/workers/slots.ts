/** Which worker processes a machine runs. */
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Logger } from 'pino';
import type { Config } from '../config/settings.js';
import { ensureAddons } from '../setup/index.js';
import { addonPath, projectRoot } from '../setup/paths.js';
import type { Backend } from '../spec/resources.js';

export interface Slot {
  backend: Backend;
  index: number;
}

const listGpusMain = fileURLToPath(new URL('./list-gpus-main.js', import.meta.url));

async function findGpus(): Promise<{ indices: number[]; whyNone?: string }> {
  try {
    const indices: number[] = JSON.parse((await promisify(execFile)(process.execPath, [listGpusMain])).stdout);
    return { indices, whyNone: 'CUDA finds no device.' };
  } catch (error) {
    const { stderr, signal } = error as { stderr?: string; signal?: string };
    return {
      indices: [],
      whyNone: `${stderr?.trim() || `Loading CUDA ended with ${signal}`}. \`nfft doctor\` says what to do.`,
    };
  }
}

export async function chooseSlots(
  backend: NonNullable<Config['backend']>,
  devices: number[] | undefined,
  log: Logger,
): Promise<Slot[]> {
  const cpu: Slot = { backend: 'cpu', index: 0 };
  const { cuda, whyNoCuda } = await ensureAddons();
  if (backend === 'cpu') return [cpu];
  const { indices, whyNone } = cuda ? await findGpus() : { indices: [], whyNone: whyNoCuda };
  if (indices.length === 0) {
    if (backend === 'cuda' || devices) throw new Error(`There is no GPU to use. ${whyNone}`);
    log.info(`Using the CPU. ${whyNone}`);
    return [cpu];
  }
  const missing = devices?.find((index) => !indices.includes(index));
  if (missing !== undefined) throw new Error(`NFFT_DEVICES: expected some of ${indices.join(', ')}, got ${missing}`);
  const gpus = (devices ?? indices).map((index): Slot => ({ backend: 'cuda', index }));
  // The CUDA image has no CPU addon.
  return backend === 'all' && existsSync(addonPath(projectRoot, 'cpu')) ? [...gpus, cpu] : gpus;
}
