/** `--suite growth`: each call at ten times the size, beside ten times its time at the smaller size. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { csvLines } from '../../src/files/csv.js';
import { Producer } from '../../src/intake/producer.js';
import { Lanes } from '../../src/queue/lanes.js';
import { Ledger } from '../../src/queue/ledger.js';
import { emptyTrash, settleDue } from '../../src/queue/upkeep.js';
import { pause } from '../../src/runtime/repeat.js';
import type { AcceptedBatch, Job, JobPage } from '../../src/spec/resources.js';
import { FolderStore } from '../../src/store/folder.js';
import { timed } from '../timing.js';
import { type Figure, noiseFile, type Stage, sized, store, storedAdjoint, uniformValues } from './figure.js';
import { callJson, transfer } from './http.js';
import { nfft } from './servers.js';

/** The ms of some calls at one size, by name. */
type Times = Record<string, number>;

function growth(
  name: string,
  smaller: number,
  prepare: (stage: Stage) => Promise<(size: number) => Promise<Times>>,
): Figure {
  return {
    name,
    async prepare(stage) {
      const measure = await prepare(stage);
      const size = sized(stage, smaller);
      return async () => {
        const [small, large] = [await measure(size), await measure(10 * size)];
        return Object.entries(large).map(([call, ours]) => ({
          name: call.replace('#', String(10 * size)),
          ours,
          baseline: 10 * small[call],
          target: 1.2,
        }));
      };
    },
  };
}

function compressed({ options }: Stage, npy: Buffer): Buffer {
  const script = `import io, sys, numpy
file = io.BytesIO()
numpy.savez_compressed(file, numpy.load(io.BytesIO(sys.stdin.buffer.read())))
sys.stdout.buffer.write(file.getvalue())`;
  return execFileSync(options.python, ['-c', script], { input: npy, maxBuffer: 2 * npy.length + 2 ** 20 });
}

const formats = growth('formats', 100_000, async (stage) => {
  const url = await stage.servers.serve(stage.options);
  return async (size) => {
    const real = uniformValues(size);
    const npy = noiseFile([size], false);
    const files = {
      '.npy': npy,
      '.npz': compressed(stage, npy),
      CSV: Buffer.from([...csvLines({ shape: [size], real })].join('')),
    };
    const times: Times = {};
    for (const [format, file] of Object.entries(files))
      times[`Storing # values as ${format}`] = await timed(() => store(url, file));

    const inputs = { nodes: await store(url, npy), samples: { shape: [size], real: [...real] } };
    const spec = Buffer.from(JSON.stringify({ operation: 'adjoint', modes: [size], inputs }));
    const start = performance.now();
    const job = await callJson<Job>(`${url}/v1/jobs`, spec);
    times['A job with # values inline, less its `total`'] = performance.now() - start - (job.timings.total ?? 0);
    for (const format of ['npy', 'json', 'csv']) {
      const path = `/v1/arrays/${job.outputs.coefficients.id}?format=${format}`;
      times[`Reading # values as ${format}`] = await timed(() => transfer(url + path));
    }
    times['A picture of # values'] = await timed(() => transfer(`${url}/v1/jobs/${job.id}/picture`));
    return times;
  };
});

/** On an API without workers, so that the jobs stay queued. */
const queuedJobs = growth('queued-jobs', 1000, async ({ servers }) => {
  await servers.redis();
  const url = await servers.start(nfft, [
    'api',
    '--port=0',
    '--data-dir',
    servers.folder,
    '--redis-url',
    servers.redisSocket,
  ]);
  const spec = await storedAdjoint(url, [4], 4);
  const readPages = async (path: string): Promise<void> => {
    let page = await callJson<JobPage>(url + path, undefined, 0);
    while (page.next) page = await callJson<JobPage>(`${url}${path}&cursor=${page.next}`, undefined, 0);
  };
  return async (size) => {
    const start = performance.now();
    const { id } = await callJson<AcceptedBatch>(`${url}/v1/batches`, { jobs: Array(size).fill(spec) }, 0);
    return {
      'Submitting # jobs': performance.now() - start,
      'Listing # jobs': await timed(() => readPages('/v1/jobs?status=queued')),
      'Reading a batch of #': await timed(() => readPages(`/v1/batches/${id}?limit=100`)),
      'Canceling # jobs': await timed(() => transfer(`${url}/v1/batches/${id}/cancel`, {}, [''])),
    };
  };
});

/** With no API or worker, whose own sweeps would take the work away. */
const sweeps = growth('sweeps', 500, async ({ servers }) => {
  await servers.redis();
  const [redisUrl, storeUrl] = [servers.redisSocket, join(servers.folder, 'arrays')];
  const producer = await Producer.connect({ redisUrl, storeUrl, retentionSeconds: 1 });
  const ledger = await Ledger.connect({ redisUrl }, pino({ level: 'silent' }));
  const files = await FolderStore.create(storeUrl, 0);
  servers.onStop(() => producer.close().then(() => ledger.close()));
  servers.onStop(() => files.close());
  const lanes = new Lanes(ledger, 1);
  const sweep = (): Promise<void> => settleDue(lanes).then(() => emptyTrash(ledger, (ids) => files.remove(ids)));
  const nodes = { shape: [1], real: [0] };
  return async (size) => {
    await producer.submitBatch(
      Array(size).fill({ operation: 'density', modes: [4], deadlineMs: 1, inputs: { nodes } }),
    );
    await pause(5);
    const failing = await timed(sweep);
    await pause(1100);
    const expiring = await timed(sweep);
    if (readdirSync(storeUrl).some((name) => name.endsWith('.npy'))) throw new Error('The sweep left files behind');
    return { 'Failing # late jobs': failing, 'Expiring # jobs with their files': expiring };
  };
});

export const growthFigures = [formats, queuedJobs, sweeps];
