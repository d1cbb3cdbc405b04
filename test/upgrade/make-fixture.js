// Writes what a release leaves in its data folder when it is killed: node test/upgrade/make-fixture.js RELEASE OUT.json
// Redis's state is kept as commands, since Redis and Valkey cannot read each other's files.
import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';

const [release, out] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'nfft-'));
const flags = ['--port=0', '--backend=cpu', '--threads=1', '--memory-bytes=2GiB', '--retention-seconds=600'];
const env = {
  ...process.env,
  NFFT_DATA_DIR: folder,
  NODE_OPTIONS: `--import ${new URL('../support/inject-faults.js', import.meta.url).href}`,
  TEST_FAULTS: '{"2": "hold"}',
};
const serve = spawn(process.execPath, [join(release, 'dist/cli/main.js'), 'serve', ...flags], { env });
const url = await new Promise((resolve) => {
  createInterface({ input: serve.stdout }).on(
    'line',
    (line) => line.includes('Ready at') && resolve(JSON.parse(line).url),
  );
});

async function call(method, path, body, headers) {
  const raw = !body || Buffer.isBuffer(body);
  const response = await fetch(`${url}/v1/${path}`, {
    method,
    headers: { ...(!raw && { 'content-type': 'application/json' }), ...headers },
    body: raw ? body : JSON.stringify(body),
  });
  return response.status === 204 ? undefined : response.json();
}

const wait = { prefer: 'wait=60' };
const nodes = { shape: [3], real: [-0.25, 0.125, 0.375] };
const spec = { operation: 'adjoint', modes: [4], inputs: { nodes, samples: { shape: [3], real: [1, 2, 3] } } };
const completed = await call('POST', 'jobs', spec, { ...wait, 'idempotency-key': 'job' });
await call('POST', 'jobs', { ...spec, inputs: { ...spec.inputs, nodes: { shape: [3], real: [0, 0, 9] } } }, wait);
const arrayFile = (id) => readFileSync(join(folder, 'arrays', `${id}.npy`));
const [stored, doomed] = await Promise.all(
  [0, 1].map(() => call('POST', 'arrays', arrayFile(completed.spec.inputs.nodes.id))),
);
const on = ({ id }) => ({ ...spec, inputs: { ...completed.spec.inputs, nodes: { id } } });

const ended = await call('POST', 'batches', { jobs: Array(3).fill(on(stored)) }, { 'idempotency-key': 'batch' });
await call('GET', `batches/${ended.id}`, undefined, wait);
const held = { ...on(stored), modes: [200_000], verify: 2 };
const open = await call('POST', 'batches', { jobs: [on(stored), on(stored), held, on(stored)] });
while ((await call('GET', `jobs/${open.jobs[2].id}`)).status !== 'running') await sleep(50);
await call('POST', 'jobs', { ...on(doomed), priority: 1, backend: 'cpu' });
await call('POST', `jobs/${(await call('POST', 'jobs', on(stored))).id}/cancel`);
for (const path of [`jobs/${ended.jobs[1].id}`, `jobs/${open.jobs[0].id}`, `arrays/${doomed.id}`])
  await call('DELETE', path);
await sleep(1500);

const redis = new Redis(join(folder, 'redis', 'socket'));
const commandsOf = {
  string: async (key) => [['SET', key, await redis.get(key)]],
  hash: async (key) => [['HSET', key, ...Object.entries(await redis.hgetall(key)).flat()]],
  list: async (key) => [['RPUSH', key, ...(await redis.lrange(key, 0, -1))]],
  set: async (key) => [['SADD', key, ...(await redis.smembers(key))]],
  zset: async (key) => [['ZADD', key, ...(await redis.zrange(key, 0, -1, 'WITHSCORES')).reverse()]],
  stream: async (key) => (await redis.xrange(key, '-', '+')).map(([id, fields]) => ['XADD', key, id, ...fields]),
};
const commands = [];
for (const key of (await redis.keys('*')).sort()) {
  // A key with a time to live is gone by the next start.
  if ((await redis.pttl(key)) === -1) commands.push(...(await commandsOf[await redis.type(key)](key)));
}
const files = readdirSync(join(folder, 'arrays')).map((name) => [
  name,
  arrayFile(name.slice(0, -4)).toString('base64'),
]);
const answers = { jobs: (await call('GET', 'jobs')).jobs, ended, open, stored };
const text = JSON.stringify({ spec, answers, files, commands });
writeFileSync(out, text.replaceAll(`"${hostname()}\\"`, '"host\\"').replaceAll(completed.device.name, 'CPU'));
redis.disconnect();
serve.kill('SIGKILL');
await sleep(500);
rmSync(folder, { recursive: true });
