/** Reads a repeated text as a table, and prints the outcome and the memory that it took. */
import { mkdtempSync } from 'node:fs';
import { open, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseSelection } from '../../dist/files/picks.js';
import { Unpacker } from '../../dist/files/unpacker.js';
import { defaultLimits } from '../../dist/spec/limits.js';

const { head = '', unit, cells = 1, end = '', tail = '', megabytes, pick = '' } = JSON.parse(process.argv[2]);
const row = unit.repeat(cells) + end;
const chunk = Buffer.from(row.repeat(Math.ceil(2 ** 16 / row.length)));

function* chunks() {
  yield Buffer.from(head);
  for (let sent = 0; sent < megabytes * 2 ** 20; sent += chunk.length) yield chunk;
  yield Buffer.from(tail);
}

async function openFile() {
  const folder = mkdtempSync(join(tmpdir(), 'nfft-spool-'));
  const file = await open(join(folder, 'spool'), 'a+');
  await rm(folder, { recursive: true });
  return {
    append: (blocks) => writeFile(file, blocks),
    read: (target, position) => file.read(target, 0, target.length, position),
    close: () => file.close(),
  };
}

let kept = 0;
const keeper = {
  spoolRoom: () => ({ admit() {}, openFile }),
  async keepArray(pieces) {
    for await (const piece of pieces) kept += piece.length;
  },
};
const unpacker = new Unpacker(defaultLimits, keeper, parseSelection({ pick }));
const before = process.memoryUsage.rss();
let refusal;
try {
  const data = await unpacker.hold(chunks());
  await unpacker.unpackAll({ data }, { operation: pick.includes('nodes') ? 'adjoint' : 'periodogram' });
} catch (error) {
  refusal = error.message;
}
await unpacker.close();
console.log(JSON.stringify({ kept, grown: process.resourceUsage().maxRSS * 1024 - before, refusal }));
