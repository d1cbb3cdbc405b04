/** Reads a repeated text as a table, and prints the outcome, the memory that it took and the longest pause. */
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { parsePicks } from '../../dist/files/picks.js';
import { Unpacker } from '../../dist/files/unpacker.js';

const { head = '', unit, cells = 1, end = '', tail = '', megabytes, pick = '' } = JSON.parse(process.argv[2]);
const row = unit.repeat(cells) + end;
const chunk = Buffer.from(row.repeat(Math.ceil(2 ** 16 / row.length)));

async function* chunks() {
  yield Buffer.from(head);
  for (let sent = 0; sent < megabytes * 2 ** 20; sent += chunk.length) {
    await sleep(0);
    yield chunk;
  }
  yield Buffer.from(tail);
}

let kept = 0;
const unpacker = new Unpacker(
  { maxJsonBytes: 2 ** 26 },
  {
    async keepArray(pieces) {
      for (const piece of pieces) kept += piece.length;
    },
  },
);
const pauses = monitorEventLoopDelay({ resolution: 1 });
const before = process.memoryUsage.rss();
pauses.enable();
let refusal;
try {
  const data = await unpacker.hold(chunks());
  await unpacker.unpackAll({ data }, parsePicks(pick), {
    operation: pick.includes('nodes') ? 'adjoint' : 'periodogram',
  });
} catch (error) {
  refusal = error.message;
}
await sleep(5);
const grown = process.resourceUsage().maxRSS * 1024 - before;
console.log(JSON.stringify({ kept, grown, refusal, pauseMs: pauses.max / 1e6 }));
