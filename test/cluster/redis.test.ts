import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  expectRefusal,
  freePort,
  optionalProgram,
  type Settings,
  scratchFolder,
  start,
  startRedis,
} from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

const openssl = optionalProgram('openssl');

describe.skipIf(!openssl)('over TLS, with a password', () => {
  let settings: Settings;
  beforeAll(async () => {
    const folder = scratchFolder();
    const [key, certificate, port] = [join(folder, 'key.pem'), join(folder, 'cert.pem'), await freePort()];
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
    const files = ['-keyout', key, '-out', certificate];
    execFileSync(openssl as string, ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, ...files], {
      stdio: 'ignore',
    });
    const tls = [
      '--tls-port',
      `${port}`,
      '--tls-cert-file',
      certificate,
      '--tls-key-file',
      key,
      '--tls-auth-clients',
      'no',
    ];
    await startRedis(folder, ['--bind', '127.0.0.1', '--requirepass', 'open-sesame', ...tls]);
    settings = {
      NFFT_DATA_DIR: folder,
      NFFT_REDIS_URL: `rediss://127.0.0.1:${port}`,
      NFFT_REDIS_PASSWORD: 'open-sesame',
      NFFT_REDIS_CA_FILE: certificate,
      NFFT_LOG_LEVEL: 'debug',
    };
  });

  test('a job sent to one API is read from another', async () => {
    const inUrl = {
      NFFT_REDIS_URL: String(settings.NFFT_REDIS_URL).replace('//', '//:open-sesame@'),
      NFFT_REDIS_PASSWORD: '',
    };
    const programs = await Promise.all([
      start('api', settings),
      start('api', { ...settings, ...inUrl }),
      start('worker', settings),
    ]);
    const [first, second] = programs.map(({ caller }) => caller);
    const problem = transform();
    expectClose(await second.output(await second.ended(await first.accept(problem.inline))), problem.exact());
    for (const { output } of programs) expect(output).not.toMatch(/sesame/);
  });

  test('a wrong password or an unknown certificate stops the start', async () => {
    await expectRefusal('api', { ...settings, NFFT_REDIS_PASSWORD: 'shut-sesame' }, /Cannot use the Redis.*WRONGPASS/);
    await expectRefusal('worker', { ...settings, NFFT_REDIS_CA_FILE: '' }, /Cannot use the Redis.*certificate/);
  });
});

test('a Redis that evicts is refused, and one that does not sync gets a warning', async () => {
  const [evicting, lazy] = [scratchFolder(), scratchFolder()];
  await startRedis(evicting, ['--maxmemory', '100mb', '--maxmemory-policy', 'allkeys-lru']);
  await expectRefusal(
    'api',
    { NFFT_DATA_DIR: evicting, NFFT_REDIS_URL: join(evicting, 'socket') },
    /Set it to noeviction/,
  );
  await startRedis(lazy, ['--appendfsync', 'everysec']);
  expect((await start('api', { NFFT_REDIS_URL: join(lazy, 'socket') })).output).toMatch(/appendfsync always/);
});

test('a role that needs a shared Redis says so', async () => {
  await expectRefusal('worker', {}, /Set NFFT_REDIS_URL/);
});
