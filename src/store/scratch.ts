import { mkdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { FolderStore } from './folder.js';
import { lockFile } from './lock.js';
import type { ShareDrafts } from './room.js';

export interface ScratchOptions {
  parent: string;
  minFreeBytes: number;
  sharingOn: (disk: string) => ShareDrafts;
}

/** A process's own local folder, for its drafts and copies of a bucket's arrays. */
export interface Scratch {
  files: FolderStore;
  remove(): Promise<void>;
}

/** The same for all processes that write to this disk, in whichever container, and for no other. */
async function diskName(folder: string): Promise<string> {
  const [bootId, { dev }] = await Promise.all([readFile('/proc/sys/kernel/random/boot_id', 'utf8'), stat(folder)]);
  return `${bootId.trim()}/${dev}`;
}

/** The first numbered folder that no live process holds, emptied of what its last holder left. */
export async function claimScratch({ parent, minFreeBytes, sharingOn }: ScratchOptions): Promise<Scratch> {
  await mkdir(parent, { recursive: true });
  for (let slot = 0; ; slot++) {
    const lock = await lockFile(join(parent, `${slot}.lock`));
    if (lock === undefined) continue;
    const folder = join(parent, String(slot));
    await rm(folder, { recursive: true, force: true });
    const files = await FolderStore.create(folder, minFreeBytes, sharingOn(await diskName(parent)));
    const remove = async (): Promise<void> => {
      await files.close();
      await rm(folder, { recursive: true, force: true });
      await lock.close();
    };
    return { files, remove };
  }
}
