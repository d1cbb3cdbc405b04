/** Fills files with nodes or noise, on a pool of threads that run this same file. */
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import type { Precision } from '../src/spec/accuracy.js';
import type { Case } from './cases.js';
import { layouts, placeNodes } from './layouts.js';
import { Random } from './random.js';

/** The nodes of a case, or else this many Gaussian numbers. */
export interface Content {
  path: string;
  precision: Precision;
  rows: number;
  nodesOf?: Case;
}

/** Each chunk has a random stream of its own, so the data does not depend on the number of threads. */
const chunkRows = 2 ** 18;
const role = 'generate';

function writeChunk({ path, precision, rows, nodesOf }: Content, chunk: number): void {
  const first = chunk * chunkRows;
  const columns = nodesOf?.modes.length ?? 1;
  const values = new Float64Array(Math.min(chunkRows, rows - first) * columns);
  const random = new Random(nodesOf ? 1 : 2, chunk);
  if (nodesOf) placeNodes(values, columns, first, layouts[nodesOf.layout](nodesOf.modes, rows), random);
  else for (let index = 0; index < values.length; index++) values[index] = random.normal();

  const stored = precision === 'single' ? new Float32Array(values) : values;
  const file = openSync(path, 'r+');
  try {
    const written = writeSync(file, stored, 0, stored.byteLength, first * columns * stored.BYTES_PER_ELEMENT);
    if (written < stored.byteLength) throw new Error(`${path} could not be written; choose a larger --scratch.`);
  } finally {
    closeSync(file);
  }
}

export class Generator {
  private readonly workers = Array.from(
    { length: availableParallelism() },
    () => new Worker(new URL(import.meta.url), { workerData: role }),
  );

  async write(content: Content): Promise<void> {
    writeFileSync(content.path, '');
    let next = 0;
    const work = async (worker: Worker): Promise<void> => {
      while (next * chunkRows < content.rows) {
        worker.postMessage([content, next++]);
        await once(worker, 'message');
      }
    };
    await Promise.all(this.workers.map(work));
  }

  async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.terminate()));
  }
}

if (workerData === role) {
  parentPort?.on('message', ([content, chunk]: [Content, number]) => {
    writeChunk(content, chunk);
    parentPort?.postMessage(chunk);
  });
}
