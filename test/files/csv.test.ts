import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { csvLines, csvStream } from '../../src/files/csv.js';

test('long rows are written in short pieces, and other work runs between them', async () => {
  const real = Array.from({ length: 100_000 }, (_, at) => at + 0.5);
  const values = { shape: [2, 50_000], real };
  expect(Math.max(...[...csvLines(values)].map(({ length }) => length))).toBeLessThan(4096);
  let ran = false;
  setImmediate(() => {
    ran = true;
  });
  expect(await text(csvStream(csvLines(values)))).toBe(
    `${real.slice(0, 50_000).join()}\n${real.slice(50_000).join()}\n`,
  );
  expect(ran).toBe(true);
});
