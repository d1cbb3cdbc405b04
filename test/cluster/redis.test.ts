import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { Redis } from 'ioredis';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { expectStatus } from '../support/caller.js';
import {
  expectRefusal,
  freePort,
  optionalProgram,
  type Settings,
  scratchFolder,
  start,
  startRedis,
  until,
} from '../support/processes.js';
import { expectClose, transform } from '../support/transforms.js';

const openssl = optionalProgram('openssl');

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

function relay(client: Socket, socketPath: string) {
  pipeline(client, connect(socketPath), client, () => {});
}

function administer(folder: string) {
  const redis = new Redis(join(folder, 'socket'));
  onTestFinished(() => redis.disconnect());
  return redis;
}

describe.skipIf(!openssl)('over TLS, with a password', () => {
  let settings: Settings;
  beforeAll(async () => {
    const folder = scratchFolder();
    const [key, certificate, port] = [join(folder, 'key.pem'), join(folder, 'cert.pem'), await freePort()];
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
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

  test('the server is named in the handshake', async () => {
    const folder = String(settings.NFFT_DATA_DIR);
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(folder, name)));
    const names = new Set();
    const port = await listen(
      createTlsServer({ key, cert }, (client) => {
        names.add(client.servername);
        relay(client, join(folder, 'socket'));
      }),
    );
    await (await start('api', { ...settings, NFFT_REDIS_URL: `rediss://localhost:${port}?family=4` })).kill();
    expect([...names]).toEqual(['localhost']);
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

test("the manual's rights are enough, for a user in the URL whose password is not", async () => {
  const [folder, port] = [scratchFolder(), await freePort()];
  await startRedis(folder, ['--bind', '127.0.0.1', '--port', `${port}`]);
  const admin = administer(folder);
  const manual = readFileSync(new URL('../../docs/storage.md', import.meta.url), 'utf8');
  const password = 'sesame/%41@:#';
  const rules = (manual.match(/^ACL SETUSER nfft (.*)$/m)?.[1] ?? '').replace('PASSWORD', password).split(' ');
  await admin.call('ACL', 'SETUSER', 'nfft', ...rules);
  const settings = {
    NFFT_DATA_DIR: folder,
    NFFT_REDIS_URL: `redis://nfft@127.0.0.1:${port}`,
    NFFT_REDIS_PASSWORD: password,
    NFFT_RETENTION_SECONDS: 3,
    NFFT_ORPHAN_SECONDS: 5,
  };
  const [api, worker] = await Promise.all([start('api', settings), start('worker', settings)]);
  const { caller } = api;
  const { inline } = transform();
  await caller.run(inline);
  expect((await caller.endedBatch((await caller.acceptBatch([inline, inline])).id)).counts.completed).toBe(2);
  expectStatus(await caller.get('/metrics'), 200);
  expect(await worker.kill('SIGTERM')).toBe(0);
  expectStatus(await caller.cancel(await caller.accept(inline)), 200);
  await until(() => api.files().length === 0);
  const refusals = (await admin.call('ACL', 'LOG', '100')) as string[][];
  const refused = refusals.map((entry) => entry[entry.indexOf('object') + 1]);
  expect(refused.filter((command) => !command.startsWith('config'))).toEqual([]);
});

test('after a failover every process moves to the new primary, and a start on a replica is refused', async () => {
  const [first, second, primaryPort] = [scratchFolder(), scratchFolder(), await freePort()];
  await startRedis(first, ['--bind', '127.0.0.1', '--port', `${primaryPort}`, '--repl-diskless-sync-delay', '0']);
  await startRedis(second, ['--replicaof', '127.0.0.1', `${primaryPort}`]);
  // As a DNS name does, this sends new connections to the primary and leaves old ones where they are.
  let primary = first;
  const port = await listen(createServer((client) => relay(client, join(primary, 'socket'))));
  const settings = { NFFT_DATA_DIR: first, NFFT_REDIS_URL: `redis://127.0.0.1:${port}` };
  const [{ caller }] = await Promise.all([start('api', settings), start('worker', settings)]);
  const { inline } = transform();
  const { id } = await caller.run(inline);

  const [old, promoted] = [first, second].map(administer);
  await until(async () => (await promoted.hget(`{nfft}:job:${id}`, 'status')) === 'completed');
  await promoted.replicaof('NO', 'ONE');
  primary = second;
  await old.replicaof('127.0.0.1', await listen(createServer((client) => client.destroy())));
  await until(async () => (await old.pubsub('CHANNELS')).length === 0, 30_000);
  await until(async () => (await caller.submit(inline)).status === 202);
  await caller.run(inline);
  await expectRefusal('api', { ...settings, NFFT_REDIS_URL: join(first, 'socket') }, /is a replica/);
});

test('a role that needs a shared Redis says so', async () => {
  await expectRefusal('worker', {}, /Set NFFT_REDIS_URL/);
});
