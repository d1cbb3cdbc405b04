/** `--suite service`: what the service adds to the engine's time, beside bare BullMQ and bare Fastify. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Queue, QueueEvents } from 'bullmq';
import { encodeNpyHeader, type NpyHeader, parseNpyHeader } from '../../src/arrays/npy.js';
import { pause } from '../../src/runtime/repeat.js';
import type { FileSource } from '../../src/spec/request.js';
import type { AcceptedBatch, Batch, Job, Timings } from '../../src/spec/resources.js';
import { median, timed } from '../timing.js';
import { type Figure, largeAdjoint, noiseFile, type Stage, sized, store, storedAdjoint } from './figure.js';
import { callJson, transfer } from './http.js';
import { Servers } from './servers.js';

interface Sides {
  url: string;
  bareUrl: string;
  queue: Queue;
  bareRoundTrip: () => Promise<unknown>;
}

/** The service, and the baselines on its Redis and its disk. */
async function startSides({ servers, options }: Stage): Promise<Sides> {
  const url = await servers.serve(options);
  const connection = { path: servers.redisSocket };
  const bareUrl = await servers.start(join(import.meta.dirname, 'bare-main.js'), [connection.path, servers.folder]);
  // Each of the 32 callers listens on the queue.
  const queue = new Queue('bare', { connection }).setMaxListeners(0);
  const events = new QueueEvents('bare', { connection, lastEventId: '0' });
  servers.onStop(() => Promise.all([queue.close(), events.close()]));
  return { url, bareUrl, queue, bareRoundTrip: async () => (await queue.add('no-op', {})).waitUntilFinished(events) };
}

function sumOf(timings: Timings, ...steps: (keyof Timings)[]): number {
  return steps.reduce((sum, step) => sum + (timings[step] ?? 0), 0);
}

/** Reading the inputs and writing the outputs count as the service's time. */
function engineMs(timings: Timings): number {
  return sumOf(timings, 'plan', 'copyIn', 'sort', 'rollOff', 'fft', 'convolution', 'copyOut');
}

async function runBatch(url: string, jobs: object[]): Promise<void> {
  const { id } = await callJson<AcceptedBatch>(`${url}/v1/batches`, { jobs });
  const { counts } = await callJson<Batch>(`${url}/v1/batches/${id}?limit=0`);
  if (counts.completed !== jobs.length) throw new Error(`The batch ended as ${JSON.stringify(counts)}`);
}

const smallJob: Figure = {
  name: 'small-job',
  async prepare(stage) {
    const { url, bareRoundTrip } = await startSides(stage);
    const spec = await storedAdjoint(url, [128, 128], 16_384);
    const run = async (): Promise<Timings> => (await callJson<Job>(`${url}/v1/jobs`, spec)).timings;
    const firstMs = sumOf(await run(), 'plan', 'sort');
    return async () => {
      const [ours, bare, planning]: number[][] = [[], [], []];
      for (let job = sized(stage, 200); job > 0; job--) {
        const start = performance.now();
        const timings = await run();
        ours.push(performance.now() - start - engineMs(timings));
        planning.push(sumOf(timings, 'plan', 'sort'));
      }
      // Not by turns: the service's last calls to Redis would slow the baseline.
      while (bare.length < ours.length) bare.push(await timed(bareRoundTrip));
      return [
        { name: 'One small job, beyond the engine', ours: median(ours), baseline: median(bare), target: 3 },
        { name: 'Its plan and sort, after the first time', ours: Math.max(...planning), baseline: firstMs, target: 0 },
      ];
    };
  },
};

const manyCallers: Figure = {
  name: 'many-callers',
  async prepare(stage) {
    const { url, bareRoundTrip } = await startSides(stage);
    const spec = await storedAdjoint(url, [4], 4);
    const each = sized(stage, 100);
    const crowd = (call: () => Promise<unknown>): Promise<number> => {
      const caller = async (): Promise<void> => {
        for (let job = 0; job < each; job++) await call();
      };
      return timed(() => Promise.all(Array.from({ length: 32 }, caller)));
    };
    return async () => [
      {
        name: `${32 * each} tiny jobs from 32 callers`,
        ours: await crowd(() => callJson(`${url}/v1/jobs`, spec)),
        baseline: await crowd(bareRoundTrip),
        target: 3,
      },
    ];
  },
};

const oneBatch: Figure = {
  name: 'batch',
  async prepare(stage) {
    const { url, queue } = await startSides(stage);
    const jobs: object[] = Array(sized(stage, 10_000)).fill(await storedAdjoint(url, [4], 4));
    const bare = async (): Promise<void> => {
      await queue.addBulk(jobs.map(() => ({ name: 'no-op', data: {} })));
      while ((await queue.getJobCountByTypes('waiting', 'active')) > 0) await pause(20);
    };
    const name = `${jobs.length} tiny jobs as a batch`;
    return async () => [{ name, ours: await timed(() => runBatch(url, jobs)), baseline: await timed(bare), target: 5 }];
  },
};

const largeJob: Figure = {
  name: 'large-job',
  async prepare(stage) {
    const { url, bareUrl } = await startSides(stage);
    const { spec: fields, nodes, samples } = largeAdjoint(stage);
    const spec = JSON.stringify({ ...fields, inputs: { nodes: await store(url, nodes) } });
    const boundary = '------------------------7d3a1c0b9e5f4a26';
    const opening = (name: string): string => `--${boundary}\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n`;
    const form = [`${opening('spec')}${spec}\r\n${opening('samples')}`, samples, `\r\n--${boundary}--\r\n`];
    const asked = {
      'content-type': `multipart/form-data; boundary=${boundary}`,
      prefer: 'wait=3600',
      accept: 'application/x-npy',
    };
    const name = `${Math.round(samples.length / 2 ** 20)} MiB in and out, beyond the engine`;
    return async () => {
      const start = performance.now();
      const jobUrl = url + (await transfer(`${url}/v1/jobs`, asked, form)).headers.location;
      const ours = performance.now() - start - engineMs((await callJson<Job>(jobUrl)).timings);
      const upload = await timed(() =>
        transfer(`${bareUrl}/upload`, { 'content-type': 'application/x-npy' }, [samples]),
      );
      await transfer(`${bareUrl}/compute`);
      return [{ name, ours, baseline: upload + (await timed(() => transfer(`${bareUrl}/download`))), target: 1.3 }];
    };
  },
};

/** On the engine alone, since a job's `store` also waits for the disk. */
const dataPath: Figure = {
  name: 'data-path',
  async prepare(stage) {
    const { spec, nodes, samples } = largeAdjoint(stage);
    const write = (name: string, file: Buffer): FileSource => {
      const path = join(stage.servers.folder, name);
      writeFileSync(path, file);
      return { path, ...(parseNpyHeader(file) as NpyHeader) };
    };
    const inputs = { nodes: write('nodes', nodes), samples: write('samples', samples) };
    const [batch] = inputs.samples.shape;
    const fields = { batch, inputs, precision: 'double', sign: 1, modeOrder: 'centered', method: 'fast' } as const;
    const name = 'Its load, copies and store in the page cache, beside 8 GB/s';
    return async () => {
      const outputs = { coefficients: write('output', encodeNpyHeader(inputs.samples)) };
      const { timings } = await stage.engine.run({ ...spec, ...fields, operation: 'adjoint', outputs });
      const ours = sumOf(timings, 'load', 'copyIn', 'copyOut', 'store');
      return [{ name, ours, baseline: (2 * samples.length) / 8e6, target: 1 }];
    };
  },
};

/** Jobs with small outputs, since the disk would hide the rest. */
const overlap: Figure = {
  name: 'overlap',
  async prepare(stage) {
    const count = sized(stage, 2 ** 22);
    const [nodes, samples] = [noiseFile([count, 3], false), noiseFile([4, count], true)];
    const queueOn = async (overlap: string): Promise<() => Promise<void>> => {
      const servers = new Servers(stage.servers.folder);
      stage.servers.onStop(() => servers.stop());
      const url = await servers.serve(stage.options, { overlap });
      const inputs = { nodes: await store(url, nodes), samples: await store(url, samples) };
      return () =>
        runBatch(url, Array(16).fill({ operation: 'adjoint', modes: [32, 32, 32], tolerance: 1e-12, inputs }));
    };
    const [overlapping, inTurn] = [await queueOn('on'), await queueOn('off')];
    const name = '16 such inputs in a queue, beside NFFT_OVERLAP=off';
    return async () => [{ name, ours: await timed(overlapping), baseline: await timed(inTurn), target: 1 }];
  },
  gpuOnly: true,
};

export const overheadFigures = [smallJob, manyCallers, oneBatch, largeJob, dataPath, overlap];
