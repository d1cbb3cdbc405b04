import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { scratchFolder } from '../support/processes.js';

test('a flag wins over a variable, and an empty variable is unset', () => {
  const environment = {
    NFFT_PORT: '1',
    NFFT_HOST: '',
    NFFT_CUT_OFF: '8',
    NFFT_COM_FG_PSI: 'OFF',
    NFFT_S3_ENDPOINT: 'x',
  };
  expect(loadConfig({ port: '2' }, environment)).toMatchObject({
    port: 2,
    host: '127.0.0.1',
    CUT_OFF: 8,
    COM_FG_PSI: false,
    s3Endpoint: 'x',
  });
});

test.each([
  ['1000', 1000],
  ['1e9', 1e9],
  ['5MB', 5e6],
  ['1.5GiB', 1.5 * 2 ** 30],
])('the size %s', (text, maxArrayBytes) => {
  expect(loadConfig({}, { NFFT_MAX_ARRAY_BYTES: text })).toMatchObject({ maxArrayBytes });
});

test.each([
  [{ NFFT_PORT: 'http' }, /^NFFT_PORT: expected an integer from 0 to 65535, got "http"$/],
  [{ NFFT_CUT_OFF: '17' }, /^NFFT_CUT_OFF: expected an integer from 1 to 16/],
  [{ NFFT_THREAD_DIM: '0' }, /^NFFT_THREAD_DIM: /],
  [{ NFFT_MEMORY_BYTES: 'lots' }, /^NFFT_MEMORY_BYTES: expected a size/],
  [{ NFFT_DEBUG: 'maybe' }, /^NFFT_DEBUG: expected on or off/],
  [{ NFFT_API_KEYS: 'a:same,b:same' }, /no secret to appear twice$/],
  [{ NFFT_API_KEYS: ' , ' }, /at least one name:secret$/],
])('refusal of %j', (environment, message) => {
  expect(() => loadConfig({}, environment)).toThrow(message);
});

test.each([
  [{}, { NFFT_API_KEYS: 'ann:one,hunter2' }],
  [{}, { NFFT_REDIS_URL: 'http://:hunter2@localhost' }],
  [{ redisUrl: 'redis://:hunter2@localhost' }, {}],
])('a refusal never repeats a secret (%#)', (flags, environment) => {
  expect(() => loadConfig(flags, environment)).toThrow(/^(?!.*hunter2)(NFFT_|--)/);
});

test('keys come from a file, one a line', () => {
  const file = join(scratchFolder(), 'keys');
  writeFileSync(file, 'ann:one:two\r\nbob:three\r\n');
  expect(loadConfig({}, { NFFT_API_KEYS_FILE: file }).apiKeys).toEqual([
    { name: 'ann', secret: 'one:two' },
    { name: 'bob', secret: 'three' },
  ]);
});
