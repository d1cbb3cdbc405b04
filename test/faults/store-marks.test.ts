/** A store and its Redis go together: who may start, and what a running service does when one of them goes. */
import { randomUUID } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { Producer } from '../../src/index.js';
import { expectProblem, expectStatus } from '../support/caller.js';
import {
  expectRefusal,
  killAll,
  nfft,
  Program,
  type Settings,
  scratchFolder,
  start,
  startCluster,
  until,
} from '../support/processes.js';
import { rawRequest } from '../support/raw-http.js';
import { expectClose, transform } from '../support/transforms.js';

afterEach(killAll);

const small = transform();
const markKey = '{nfft}:store-mark';
const markIn = (store: string) => readFileSync(join(store, 'nfft-store/mark'), 'utf8').trim();

/** A Redis, and a producer as the quickest way to open a store on it. */
async function startPair(shared: Settings = {}) {
  const cluster = await startCluster(shared);
  const store = join(cluster.folder, 'arrays');
  const redis = new Redis(cluster.settings.NFFT_REDIS_URL).on('error', () => {});
  onTestFinished(() => redis.disconnect());
  const connect = (storeUrl = store) => Producer.connect({ redisUrl: cluster.settings.NFFT_REDIS_URL, storeUrl });
  const open = async (storeUrl = store) => (await connect(storeUrl)).close();
  const fill = async () => {
    const producer = await connect();
    await producer.submit(small.inline);
    await producer.close();
  };
  const unmark = async () => {
    rmSync(join(store, 'nfft-store'), { recursive: true, force: true });
    await redis.del(markKey);
  };
  return { cluster, store, redis, open, fill, unmark };
}

async function adoptStore(settings: Settings, ...flags: string[]) {
  const program = new Program([process.execPath, nfft, 'adopt-store', ...flags], settings);
  expect(await program.exited, program.output).toBe(0);
  return program.output;
}

describe('a start', () => {
  test("on another service's store is refused, whether or not its own Redis has a store", async () => {
    const [first, second] = await Promise.all([startPair(), startPair()]);
    await first.fill();
    const before = readdirSync(first.store);
    const settings = { ...second.cluster.settings, NFFT_STORE_URL: first.store };
    await expectRefusal('api', settings, /belongs to another Redis.*own NFFT_STORE_URL/);
    await second.open();
    await expect(second.open(first.store)).rejects.toThrow(/has another service's mark/);
    expect(readdirSync(first.store)).toEqual(before);
  });

  test('without the Redis folder is refused until that is back, or the operator starts afresh', async () => {
    const first = await start('serve');
    const { settings } = first;
    const job = await first.caller.run(small.inline);
    await first.kill('SIGTERM');
    const [folder, away] = [join(settings.NFFT_DATA_DIR, 'redis'), join(scratchFolder(), 'redis')];
    renameSync(folder, away);
    await expectRefusal('serve', settings, /put back the folder `redis`.*nfft adopt-store/);
    expect(await adoptStore(settings)).toMatch(/does not know.*: 3\n.*lacks.*: 0\nNothing was changed/);
    expect(existsSync(folder)).toBe(false);

    renameSync(away, folder);
    const second = await start('serve', settings);
    expectClose(await second.caller.output(job), small.exact());
    await second.kill('SIGTERM');

    rmSync(folder, { recursive: true });
    await adoptStore(settings, '--yes');
    const afresh = await start('serve', { ...settings, NFFT_ORPHAN_SECONDS: 1 });
    await until(() => afresh.files().length === 0);
    await afresh.caller.run(small.inline);
  });

  test('with a missing mount is refused and makes nothing; a moved store is taken, and an empty one on request', async () => {
    const { cluster, store, open, fill } = await startPair();
    await fill();
    const mountPoint = scratchFolder();
    const settings = { ...cluster.settings, NFFT_STORE_URL: join(mountPoint, 'nfft') };
    await expectRefusal('worker', settings, /does not exist.*Check that it is mounted/);
    await expect(open(mountPoint)).rejects.toThrow(/has no mark.*Check that it is mounted/);
    expect(readdirSync(mountPoint)).toEqual([]);

    const moved = scratchFolder();
    cpSync(store, moved, { recursive: true });
    await open(moved);
    expect(await adoptStore(settings, '--yes')).toMatch(/array_lost: 2\n/);
    await open(settings.NFFT_STORE_URL);
    await expect(open(store)).rejects.toThrow(/another service's mark/);
  });

  test('of many at once gives a new store one mark, and a new Redis one store', async () => {
    const { store, redis, open, unmark } = await startPair();
    await Promise.all(Array.from({ length: 8 }, () => open()));
    expect(await redis.hgetall(markKey)).toEqual({ confirmed: markIn(store) });
    expect(readdirSync(store)).toEqual(['nfft-store']);

    await unmark();
    const stores = Array.from({ length: 4 }, scratchFolder);
    const starts = await Promise.allSettled(stores.map((folder) => open(folder)));
    const started = stores.filter((_, index) => starts[index].status === 'fulfilled');
    expect(started).toHaveLength(1);
    expect(stores.filter((folder) => readdirSync(folder).length > 0)).toEqual(started);
  });

  test('after a crash between the steps of marking goes on from there', async () => {
    const { store, redis, open, unmark } = await startPair();
    await redis.hset(markKey, 'crashed', randomUUID());
    await open();
    const mark = markIn(store);
    await redis.multi().del(markKey).hset(markKey, 'crashed', mark).exec();
    await open();
    expect(await redis.hgetall(markKey)).toEqual({ confirmed: mark });

    await unmark();
    mkdirSync(join(store, `nfft-store.${randomUUID()}`));
    await open();
    expect(await redis.hget(markKey, 'confirmed')).toBe(markIn(store));
  });

  test('with no mark on either side pairs them only if they hold the same arrays', async () => {
    const [old, empty] = await Promise.all([startPair(), startPair()]);
    await old.fill();
    await old.unmark();
    const mountPoint = scratchFolder();
    await expect(empty.open(old.store)).rejects.toThrow(/holds arrays that this Redis does not know/);
    await expect(old.open(mountPoint)).rejects.toThrow(/lacks 2 of 2 arrays/);
    await expect(old.open(join(mountPoint, 'nfft'))).rejects.toThrow(/does not exist/);
    expect([readdirSync(mountPoint), await old.redis.exists(markKey), await empty.redis.exists(markKey)]).toEqual([
      [],
      0,
      0,
    ]);
    await old.open();
    expect(await old.redis.hget(markKey, 'confirmed')).toBe(markIn(old.store));
  });
});

describe('a running service', () => {
  test('whose mount goes accepts, fails and forgets nothing, and goes on when it is back', async () => {
    const { cluster, store } = await startPair();
    const api = await cluster.api({ NFFT_MAX_ATTEMPTS: 1 });
    const { caller } = api;
    const worker = await cluster.worker();
    const { spare, ...inputs } = await caller.store({ ...small.files(), spare: small.files().nodes });
    const away = join(cluster.folder, 'away');
    renameSync(store, away);
    mkdirSync(store);
    expectProblem(await caller.call('POST', '/v1/arrays', small.files().nodes), 503, 'store_unavailable');
    expectProblem(await caller.get(`/v1/arrays/${inputs.nodes.id}`), 503, 'store_unavailable', /mount is gone/);
    expectProblem(await caller.get('/readyz'), 503, 'store_unavailable');
    expectStatus(await caller.call('DELETE', `/v1/arrays/${spare.id}`), 204);
    const batch = await caller.acceptBatch(Array(20).fill({ ...small.spec, inputs }));
    await Promise.all([worker.printed(/Taking no jobs/), api.printed(/Deleted arrays still take room/)]);
    expect(readdirSync(store)).toEqual([]);

    renameSync(away, store);
    expect((await caller.endedBatch(batch.id)).counts.completed).toBe(20);
    await until(() => !api.files().includes(`${spare.id}.npy`));
  });

  test('whose Redis loses its data removes nothing and accepts nothing', async () => {
    const { cluster, redis } = await startPair();
    const api = await cluster.api({ NFFT_ORPHAN_SECONDS: 1 });
    await api.caller.store(small.files());
    const before = api.files();
    await redis.flushall();
    await until(() => api.lines.filter((line) => /No orphaned files.*lost its data/.test(line)).length >= 5);
    expectProblem(await api.caller.submit(small.inline), 503, 'store_unavailable', /lost its data/);
    expect(api.files()).toEqual(before);
  });
});

describe('the sweep', () => {
  test('waits the whole grace time from when it first saw a file, without downtime', async () => {
    const { cluster, store, redis, fill } = await startPair({ NFFT_ORPHAN_SECONDS: 4 });
    await fill();
    const kept = [...readdirSync(store), 'mine.npy'].sort();
    const orphan = join(store, `${randomUUID()}.npy`);
    for (const path of [orphan, join(store, 'mine.npy')]) {
      writeFileSync(path, 'x');
      utimesSync(path, 0, 0);
    }
    const first = await cluster.api();
    await until(() => !existsSync(orphan) || redis.zcard('{nfft}:orphans'));
    await first.kill();
    expect(existsSync(orphan)).toBe(true);
    await sleep(4000);

    const second = await cluster.api();
    await second.printed(/Removed 1 orphaned/);
    const [ready, removal] = [/^Ready/, /^Removed/].map((line) => second.records.find(({ msg }) => line.test(msg)));
    expect(removal.time - ready.time).toBeGreaterThan(1000);
    expect(readdirSync(store).sort()).toEqual(kept);
    await until(async () => (await redis.exists('{nfft}:orphans')) === 0);
  });

  test('leaves a draft for as long as its process lives', async () => {
    const { cluster, store } = await startPair({ NFFT_ORPHAN_SECONDS: 2 });
    const api = await cluster.api();
    const file = small.files().nodes;
    const { outgoing, answer } = rawRequest(`${api.url}/v1/arrays`, 'POST', { 'content-type': 'application/x-npy' });
    outgoing.write(file.subarray(0, 500));
    await until(() => api.files().length > 0);
    for (let round = 0; round < 2; round++) {
      const orphan = join(store, `${randomUUID()}.npy`);
      writeFileSync(orphan, 'x');
      await until(() => !existsSync(orphan));
    }
    outgoing.end(file.subarray(500));
    expect((await api.caller.get(`/v1/arrays/${(await answer).body.id}`)).bytes).toEqual(file);
  });
});
