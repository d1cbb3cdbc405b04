/** A picture's values. They stream from the store, so that its memory does not grow with the arrays. */
import type { FastifyReply } from 'fastify';
import { encodeNpyHeader } from '../arrays/npy.js';
import { decodeNpy } from '../arrays/values.js';
import { CallError } from '../calls/session.js';
import { periodRows, type ReadableArray } from '../periods/rows.js';
import type { Rows, Source } from '../picture/source.js';
import { findArray, type KeptArray } from '../queue/arrays.js';
import { pacer } from '../runtime/pace.js';
import { dataBytes, dtypeOf } from '../spec/dtype.js';
import { codeOf, ServiceError } from '../spec/errors.js';
import type { Job } from '../spec/resources.js';
import type { JobSpec } from '../spec/spec.js';
import { throwStoreError } from '../store/store.js';
import { relayCall } from './calls/relay.js';
import { openArray } from './results.js';

type Visit = (value: number, index: number) => void;
type PeriodogramSpec = Extract<JobSpec, { operation: 'periodogram' }>;

/** The inputs that have an element for each point. */
const pointInputs = ['times', 'values', 'errors', 'bands'];
/** The ways in which a call finds no worker for it. The picture then does without. */
const unservedCodes = ['call_refused', 'no_worker', 'worker_lost', 'out_of_memory', 'problem_too_large'];

async function visitValues(pieces: AsyncIterable<Uint8Array>, descr: string, visit: Visit): Promise<void> {
  const { itemBytes } = dtypeOf(descr);
  const pace = pacer();
  let [index, rest] = [0, Buffer.alloc(0)];
  for await (const piece of pieces) {
    const bytes = Buffer.concat([rest, piece]);
    const count = Math.floor(bytes.length / itemBytes);
    const header = encodeNpyHeader({ descr, shape: [count], fortranOrder: false });
    const { real, imag } = decodeNpy(Buffer.concat([header, bytes.subarray(0, count * itemBytes)]));
    for (let at = 0; at < count; at++) visit(imag ? Math.hypot(real[at], imag[at]) : real[at], index++);
    rest = bytes.subarray(count * itemBytes);
    await pace();
  }
}

/** The search that the job made for one curve, with its whole spectrum as the result. */
function spectrumSpec({ spec, settings, report }: Job): PeriodogramSpec {
  const { frequencies, harmonics, normalization, tolerance, backend } = spec as PeriodogramSpec;
  const { precision } = settings as Pick<PeriodogramSpec, 'precision'>;
  const grid = report.perCurve ? { ...frequencies, perCurve: undefined } : (report.frequencies ?? frequencies);
  const search = { frequencies: grid, harmonics, normalization, tolerance, precision };
  return { operation: 'periodogram', ...search, peaks: 0, power: true, backend };
}

export function pictureSource(reply: FastifyReply, job: Job): Source {
  const { services } = reply.server;
  const { ledger, store } = services;
  const find = (id: string): Promise<KeptArray> => findArray(ledger, reply.request.owner, id);
  const open = ({ id }: { id: string }): Promise<ReadableArray> => openArray(services, reply.request.owner, id);

  async function* bytesOf({ id, descr, offset }: KeptArray, { first, count }: Rows): AsyncIterable<Uint8Array> {
    if (count === 0) return;
    const { itemBytes } = dtypeOf(descr);
    const start = offset + first * itemBytes;
    const pieces = await store.read(id, { start, end: start + count * itemBytes - 1 }).catch(throwStoreError);
    for await (const piece of pieces) {
      if (reply.raw.destroyed) throw new ServiceError('canceled', 'The caller hung up');
      yield piece;
    }
  }

  return {
    async scan({ id }, first, count, visit) {
      const array = await find(id);
      await visitValues(bytesOf(array, { first, count }), array.descr, visit);
    },

    async idOf(curve) {
      if (!job.inputs?.ids) return undefined;
      const arrays = { periods: await open(job.outputs.periods), ids: await open(job.inputs.ids) };
      return (await periodRows(arrays, curve, curve + 1).next()).value?.[0].id;
    },

    async spectrum(rows, visitorOf) {
      const { inputs: named = {} } = job;
      const names = pointInputs.filter((name) => named[name]);
      const inputs = await Promise.all(names.map((name) => find(named[name].id)));
      async function* values(): AsyncIterable<Uint8Array> {
        for (const input of inputs) yield* bytesOf(input, rows);
      }
      const call = relayCall(reply, {
        spec: spectrumSpec(job),
        arrays: inputs.map(({ descr }, at) => ({ name: names[at], descr, shape: [rows.count], fortranOrder: false })),
        values: values(),
        attempts: 1,
        async deliver({ arrays, result: { report } }, next) {
          for (const array of arrays) {
            const visit = array.name === 'power' && report.frequencies ? visitorOf(report.frequencies) : () => {};
            await visitValues(next(dataBytes(array)), array.descr, visit);
          }
        },
      });
      return call.then(
        () => true,
        (error) => {
          if (unservedCodes.includes(codeOf(error instanceof CallError ? error.problem : error) ?? '')) return false;
          throw error;
        },
      );
    },
  };
}
