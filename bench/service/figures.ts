/** Each figure times the service and its baseline once. */
import type { Queue, QueueEvents } from 'bullmq';
import { encodeNpy } from '../../src/arrays/values.js';
import { pause } from '../../src/runtime/repeat.js';
import type { AcceptedBatch, Batch, Job, StoredArray, Timings } from '../../src/spec/resources.js';
import { Random } from '../random.js';
import { callJson, transfer } from './http.js';

export interface Sides {
  url: string;
  bareUrl: string;
  queue: Queue;
  events: QueueEvents;
}

export interface Figure {
  name: string;
  /** Of our time over the baseline's. */
  target: number;
  /** Prepares, and returns what measures one round, in ms. */
  prepare(sides: Sides): Promise<() => Promise<{ ours: number; bare: number }>>;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Reading the inputs and writing the outputs count as the service's time. */
function engineMs({ plan, copyIn, sort, rollOff, fft, convolution, copyOut }: Timings): number {
  return [plan, copyIn, sort, rollOff, fft, convolution, copyOut].reduce((sum: number, ms = 0) => sum + ms, 0);
}

function noise(shape: number[], complex: boolean): Buffer {
  const random = new Random(1);
  const real = new Float64Array(shape.reduce((a, b) => a * b)).map(() => random.uniform() - 0.5);
  return encodeNpy({ shape, real, ...(complex && { imag: real }) });
}

async function store({ url }: Sides, file: Buffer): Promise<{ id: string }> {
  return { id: (await callJson<StoredArray>(`${url}/v1/arrays`, file)).id };
}

async function storedAdjoint(sides: Sides, modes: number[], count: number): Promise<object> {
  const inputs = {
    nodes: await store(sides, noise([count, modes.length], false)),
    samples: await store(sides, noise([count], true)),
  };
  return { operation: 'adjoint', modes, inputs };
}

async function bareRoundTrip({ queue, events }: Sides): Promise<void> {
  await (await queue.add('no-op', {})).waitUntilFinished(events);
}

const smallJob: Figure = {
  name: 'One small job, beyond the engine',
  target: 3,
  async prepare(sides) {
    const spec = await storedAdjoint(sides, [128, 128], 16_384);
    return async () => {
      const [ours, bare]: number[][] = [[], []];
      for (let job = 0; job < 200; job++) {
        const start = performance.now();
        const { timings } = await callJson<Job>(`${sides.url}/v1/jobs`, spec);
        ours.push(performance.now() - start - engineMs(timings));
        bare.push(await timed(() => bareRoundTrip(sides)));
      }
      return { ours: median(ours), bare: median(bare) };
    };
  },
};

const manyCallers: Figure = {
  name: '3,200 tiny jobs from 32 callers',
  target: 3,
  async prepare(sides) {
    const spec = await storedAdjoint(sides, [4], 4);
    const crowd = (call: () => Promise<unknown>): Promise<number> => {
      const caller = async (): Promise<void> => {
        for (let job = 0; job < 100; job++) await call();
      };
      return timed(() => Promise.all(Array.from({ length: 32 }, caller)));
    };
    return async () => ({
      ours: await crowd(() => callJson(`${sides.url}/v1/jobs`, spec)),
      bare: await crowd(() => bareRoundTrip(sides)),
    });
  },
};

const oneBatch: Figure = {
  name: '10,000 tiny jobs as a batch',
  target: 3,
  async prepare(sides) {
    const { url, queue } = sides;
    const jobs: object[] = Array(10_000).fill(await storedAdjoint(sides, [4], 4));
    const ours = async (): Promise<void> => {
      const { id } = await callJson<AcceptedBatch>(`${url}/v1/batches`, { jobs });
      const { counts } = await callJson<Batch>(`${url}/v1/batches/${id}?limit=0`);
      if (counts.completed !== jobs.length) throw new Error(`The batch ended as ${JSON.stringify(counts)}`);
    };
    const bare = async (): Promise<void> => {
      await queue.addBulk(jobs.map(() => ({ name: 'no-op', data: {} })));
      while ((await queue.getJobCountByTypes('waiting', 'active')) > 0) await pause(20);
    };
    return async () => ({ ours: await timed(ours), bare: await timed(bare) });
  },
};

const largeJob: Figure = {
  name: '256 MiB in and out, beyond the engine',
  target: 1.3,
  async prepare(sides) {
    const { url, bareUrl } = sides;
    const nodes = await store(sides, noise([2 ** 14], false));
    const spec = JSON.stringify({ operation: 'adjoint', modes: [2 ** 14], tolerance: 0.1, inputs: { nodes } });
    const file = noise([2 ** 10, 2 ** 14], true);
    const boundary = '------------------------7d3a1c0b9e5f4a26';
    const opening = (name: string): string => `--${boundary}\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n`;
    const form = [`${opening('spec')}${spec}\r\n${opening('samples')}`, file, `\r\n--${boundary}--\r\n`];
    const asked = {
      'content-type': `multipart/form-data; boundary=${boundary}`,
      prefer: 'wait=3600',
      accept: 'application/x-npy',
    };
    return async () => {
      const start = performance.now();
      const jobUrl = url + (await transfer(`${url}/v1/jobs`, asked, form)).headers.location;
      const ours = performance.now() - start - engineMs((await callJson<Job>(jobUrl)).timings);
      const upload = await timed(() => transfer(`${bareUrl}/upload`, { 'content-type': 'application/x-npy' }, [file]));
      await transfer(`${bareUrl}/compute`);
      return { ours, bare: upload + (await timed(() => transfer(`${bareUrl}/download`))) };
    };
  },
};

export const figures = [smallJob, manyCallers, oneBatch, largeJob];
