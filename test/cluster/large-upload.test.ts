import { readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { encodeNpyHeader } from '../../src/arrays/npy.js';
import { startCluster } from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';

/** NFFT_TEST_UPLOAD_MIB=5120 tries the size that the manual quotes. */
const mebibytes = Number(process.env.NFFT_TEST_UPLOAD_MIB ?? 600);

test.each([
  ['application/x-npy', '', ''],
  [
    'multipart/form-data; boundary=edge',
    '--edge\r\nContent-Disposition: form-data; name="file"\r\n\r\n',
    '\r\n--edge--\r\n',
  ],
])(
  `the API takes ${mebibytes} MiB of %s in under 300 MB of memory`,
  { timeout: 900_000 },
  async (type, opening, closing) => {
    const api = await (await startCluster()).api();
    const block = Buffer.alloc(2 ** 20, 7);
    function* body() {
      yield Buffer.concat([
        Buffer.from(opening),
        encodeNpyHeader({ descr: '|u1', shape: [mebibytes, 2 ** 20], fortranOrder: false }),
      ]);
      for (let sent = 1; sent < mebibytes; sent++) yield block;
      yield Buffer.concat([Buffer.alloc(2 ** 20, 9), Buffer.from(closing)]);
    }
    const { outgoing, answer } = rawRequest(`${api.url}/v1/arrays`, 'POST', { 'content-type': type });
    await pipeline(body, outgoing);
    const { status, body: array } = await answer;
    expect(status).toBe(201);
    const lastBlockAt = 128 + (mebibytes - 1) * 2 ** 20;
    const seam = await api.caller.get(`/v1/arrays/${array.id}`, { range: `bytes=${lastBlockAt - 1}-${lastBlockAt}` });
    expect([...seam.bytes]).toEqual([7, 9]);

    const peakKiB = Number(readFileSync(`/proc/${api.child.pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)?.[1]);
    console.log(`peak memory: ${Math.round((peakKiB * 1024) / 1e6)} MB`);
    expect(peakKiB * 1024).toBeLessThan(300e6);
    await api.caller.call('DELETE', `/v1/arrays/${array.id}`);
  },
);
