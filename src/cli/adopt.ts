/** `nfft adopt-store`: the operator's way to pair a store and a Redis that a start would refuse. */
import type { Config } from '../config/settings.js';
import { createLog } from '../runtime/log.js';
import { compareContents, matchMarks, replaceMarks, type StoreRecords } from '../store/marks.js';
import { openRawStore } from '../store/open.js';
import { holdDataFolder, withRecords } from './data-folder.js';

async function adopt(config: Config, records: StoreRecords, confirmed: boolean): Promise<void> {
  const store = await openRawStore(config, records);
  try {
    const { unknownFiles, lostArrays } = await compareContents(store, records);
    console.log(`Store: ${store.location}`);
    console.log(`Files that this Redis does not know, and will remove after NFFT_ORPHAN_SECONDS: ${unknownFiles}`);
    console.log(`Arrays that this Redis records and the store lacks, which will answer array_lost: ${lostArrays}`);
    if (!confirmed) return console.log('Nothing was changed. Add --yes to go ahead.');
    await replaceMarks(store, records);
    await matchMarks(store, records);
    console.log('The store now belongs to this Redis.');
  } finally {
    await store.close();
  }
}

export async function adoptStore(config: Config, confirmed: boolean): Promise<void> {
  const { connected, release } = await holdDataFolder(config, createLog({ logLevel: 'warn' }, 'adopt-store'));
  await withRecords(connected, (records) => adopt(connected, records, confirmed)).finally(() =>
    release({ unused: !confirmed }),
  );
}
