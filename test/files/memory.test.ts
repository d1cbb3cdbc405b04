import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const script = fileURLToPath(new URL('read-table.js', import.meta.url));
const megabyte = 2 ** 20;
/** What the runtime takes for short-lived objects, whatever the file's size. */
const allowance = 100 * megabyte;
const start = '1.5,2\n'.repeat(400);

test.each([
  ['a long table', { unit: '1\n', pick: 'nodes', megabytes: 8 }, 32, undefined],
  ['a wide table', { unit: '1.5 ', cells: 50_000, end: '\n', pick: 'nodes', megabytes: 16 }, 32, undefined],
  ['blank lines', { head: start, unit: '\r\n', tail: '2.5,3', megabytes: 24 }, 0, undefined],
  ['one huge line', { head: start, unit: '1,', megabytes: 32 }, 0, 'line 401: expected a row of a table'],
  ['an unclosed quote', { head: `${start}"`, unit: '1.5,2\n', megabytes: 63 }, 0, 'line 401: a quotation mark'],
])(
  '%s takes little more memory than its bytes and its numbers',
  async (_name, table, keptMegabytes, cause) => {
    const { stdout } = await promisify(execFile)(process.execPath, [script, JSON.stringify(table)]);
    const { kept, grown, refusal } = JSON.parse(stdout);
    expect(refusal).toEqual(cause && expect.stringContaining(cause));
    expect(Math.floor(kept / megabyte)).toBe(keptMegabytes);
    expect(grown).toBeLessThan(table.megabytes * megabyte + kept + allowance);
  },
  120_000,
);
