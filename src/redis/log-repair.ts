/**
 * Mends the end of Redis's append-only log after a power cut. Every write is synced before it is answered, so a last
 * command that is cut short, or that turned into zeros, was never acknowledged and can go. Damage that has whole
 * commands after it is another matter, and is left for the operator.
 */
import { copyFile, readFile, truncate } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { codeOf } from '../spec/errors.js';
import { syncPath } from '../store/disk.js';
import { ignoreMissing } from '../store/store.js';

const [asterisk, dollar, zero] = Buffer.from('*$0');
const lineEnd = Buffer.from('\r\n').readUInt16BE();
/** What follows the snapshot in a log that opens with one. */
const firstCommand = '*2\r\n$6\r\nSELECT\r\n';

function isLineEnd(log: Buffer, at: number): boolean {
  return at + 2 <= log.length && log.readUInt16BE(at) === lineEnd;
}

/** Reads a line such as `*3` or `$12`. */
function readCount(log: Buffer, at: number, sign: number): { count: number; end: number } | undefined {
  if (log[at] !== sign) return undefined;
  let [count, end] = [0, at + 1];
  for (; log[end] >= zero && log[end] <= zero + 9; end++) count = 10 * count + log[end] - zero;
  return end > at + 1 && isLineEnd(log, end) ? { count, end: end + 2 } : undefined;
}

/** The end of the whole command at `at`, if there is one. It is a count of words, then each word after its length. */
function commandEnd(log: Buffer, at: number): number | undefined {
  const words = readCount(log, at, asterisk);
  if (!words?.count) return undefined;
  let { end } = words;
  for (let index = 0; index < words.count; index++) {
    const word = readCount(log, end, dollar);
    if (!word || !isLineEnd(log, word.end + word.count)) return undefined;
    end = word.end + word.count + 2;
  }
  return end;
}

export interface LogDamage {
  /** The length of the sound part, which ends outside any transaction. */
  soundBytes: number;
  hasLaterCommands: boolean;
}

export function findDamage(log: Buffer): LogDamage | undefined {
  let at = /^(REDIS|VALKEY)/.test(log.toString('latin1', 0, 6)) ? log.indexOf(firstCommand) : 0;
  if (at < 0) return undefined;
  let [soundBytes, inTransaction] = [at, false];
  for (let end = commandEnd(log, at); end !== undefined; end = commandEnd(log, at)) {
    const shortCommand = end - at <= 15 ? log.toString('latin1', at, end).toUpperCase() : '';
    if (shortCommand.includes('\nMULTI\r')) inTransaction = true;
    if (shortCommand.includes('\nEXEC\r')) inTransaction = false;
    if (!inTransaction) soundBytes = end;
    at = end;
  }
  if (soundBytes === log.length) return undefined;
  do at = log.indexOf(asterisk, at + 1);
  while (at >= 0 && commandEnd(log, at) === undefined);
  return { soundBytes, hasLaterCommands: at >= 0 };
}

/** The file that Redis appends to: the last that its manifest names, or before Redis 7 the only one. */
async function activeLog(folder: string): Promise<string> {
  const parts = join(folder, 'appendonlydir');
  const manifest = await readFile(join(parts, 'appendonly.aof.manifest'), 'utf8').catch(ignoreMissing);
  const name = [...(manifest ?? '').matchAll(/^file (\S+) .*\btype i\b/gm)].at(-1)?.[1];
  return name ? join(parts, name) : join(folder, 'appendonly.aof');
}

const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Returns what it did, if anything, in words. Throws if the damage is not at the end. Redis must not be running. */
export async function repairLog(folder: string): Promise<string | undefined> {
  const path = await activeLog(folder);
  // Redis still refuses a damaged log that is too large to be read here.
  const log = await readFile(path).catch((error) =>
    codeOf(error) === 'ERR_FS_FILE_TOO_LARGE' ? undefined : ignoreMissing(error),
  );
  const damage = log && findDamage(log);
  if (!damage) return undefined;
  const { soundBytes, hasLaterCommands } = damage;
  const droppedBytes = log.length - soundBytes;
  const copy = join(folder, `damaged-${new Date().toISOString().replaceAll(':', '')}-${basename(path)}`);
  if (hasLaterCommands) {
    throw new Error(
      `Redis's log ${path} is damaged after byte ${soundBytes}, and whole records follow the damage. ` +
        `Nothing was changed. Restore a backup, or give up the last ${droppedBytes} bytes and the jobs in them with:\n` +
        `cp ${shellWord(path)} ${shellWord(copy)} && truncate --size ${soundBytes} ${shellWord(path)}`,
    );
  }
  await copyFile(path, copy);
  await Promise.all([syncPath(copy, log.length), syncPath(folder)]);
  await truncate(path, soundBytes);
  await syncPath(path);
  return (
    `Redis's log ended in an unfinished write, as after a power cut. Its last ${droppedBytes} bytes were dropped, ` +
    `and every whole record was kept. The damaged file is saved as ${copy}`
  );
}
