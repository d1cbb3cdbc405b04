/** Sending a stored array, as .npy, JSON or CSV. */
import type { OutgoingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { FastifyReply, FastifyRequest } from 'fastify';
import parseRange from 'range-parser';
import { fileBytes } from '../arrays/npy.js';
import { type ArrayValues, decodeNpy } from '../arrays/values.js';
import { csvLines, csvStream } from '../files/csv.js';
import { periodogramCsv } from '../formats/periodogram-csv.js';
import { describeArray, type KeptArray } from '../queue/arrays.js';
import { pour } from '../runtime/lend.js';
import { elementCount } from '../spec/dtype.js';
import { fieldError, quote, ServiceError } from '../spec/errors.js';
import type { ArrayJson, Timings } from '../spec/resources.js';
import type { ArrayRecord } from '../store/ingest.js';
import { type ByteRange, throwStoreError } from '../store/store.js';
import { csvType, npyType } from './negotiation.js';

const maxTextElements = 2 ** 20;

/** Sends the status and the headers, and leaves the body to be written to `reply.raw`. */
export function startAnswer(reply: FastifyReply): void {
  reply.hijack();
  reply.raw.writeHead(reply.statusCode, reply.getHeaders() as OutgoingHttpHeaders);
}

export function setServerTiming(reply: FastifyReply, timings: Timings): FastifyReply {
  const steps = Object.entries(timings).map(([step, ms]) => `${step};dur=${ms}`);
  return reply.header('server-timing', steps.join(', '));
}

/** One range of bytes. As HTTP allows, a malformed header or several ranges get the whole file. */
function rangeOf(reply: FastifyReply, size: number): ByteRange | undefined {
  const { method, headers } = reply.request;
  if (method !== 'GET' || !headers.range?.toLowerCase().startsWith('bytes=')) return undefined;
  // A suffix longer than the file means all of it (RFC 9110, 14.1.2), but range-parser would call it unsatisfiable.
  const clamped = headers.range.replace(/([=,]\s*-)(\d+)/g, (_, lead, length) => lead + Math.min(Number(length), size));
  const ranges = parseRange(size, clamped, { combine: true });
  if (ranges === -1) {
    reply.header('content-range', `bytes */${size}`);
    throw fieldError(
      'range_not_satisfiable',
      'Range',
      `expected bytes within 0-${size - 1}, got ${quote(headers.range)}`,
    );
  }
  return ranges !== -2 && ranges.length === 1 ? ranges[0] : undefined;
}

export async function sendNpy(reply: FastifyReply, array: ArrayRecord): Promise<FastifyReply> {
  const size = fileBytes(array);
  const partial = rangeOf(reply, size);
  const { start, end } = partial ?? { start: 0, end: size - 1 };
  const describe = (): FastifyReply => {
    if (partial) reply.code(206).header('content-range', `bytes ${start}-${end}/${size}`);
    return reply.type(npyType).headers({
      'content-length': end - start + 1,
      'accept-ranges': 'bytes',
      'content-disposition': `attachment; filename="${array.id}.npy"`,
    });
  };
  if (reply.request.method === 'HEAD') return describe().send(Readable.from([]));

  // The headers wait for the first piece, so that a store that fails at once still gets a proper error.
  async function* body(): AsyncIterable<Uint8Array> {
    for await (const piece of reply.server.services.store.lend(array.id, { start, end })) {
      if (!reply.sent) startAnswer(describe());
      yield piece;
    }
  }
  await pour(body(), reply.raw).catch((error) => {
    if (!reply.sent) throwStoreError(error);
    reply.log.error({ err: error, arrayId: array.id }, 'The store failed in mid-download');
    reply.raw.destroy();
  });
  return reply;
}

export function checkTextSize(shape: number[], advice: string): void {
  const count = elementCount(shape);
  if (count <= maxTextElements) return;
  const detail = `JSON and CSV are for arrays of at most ${maxTextElements} elements, and this has ${count}; ${advice}`;
  throw new ServiceError('too_large', detail);
}

export function valuesAsJson({ real, imag }: ArrayValues): Pick<ArrayJson, 'real' | 'imag'> {
  return { real: Array.from(real), ...(imag && { imag: Array.from(imag) }) };
}

async function readValues(request: FastifyRequest, array: KeptArray): Promise<ArrayValues> {
  checkTextSize(array.shape, 'read it as .npy');
  const stream = await request.server.services.store.read(array.id, { start: 0, end: fileBytes(array) - 1 });
  return decodeNpy(await buffer(stream).catch(throwStoreError));
}

export async function sendCsv(reply: FastifyReply, array: KeptArray): Promise<FastifyReply> {
  const values = await readValues(reply.request, array);
  const source = array.origin?.periodogram;
  const text = csvStream(source ? periodogramCsv(values, source) : csvLines(values));
  return reply.type(csvType).header('content-disposition', `attachment; filename="${array.id}.csv"`).send(text);
}

export async function arrayAsJson(request: FastifyRequest, array: KeptArray): Promise<ArrayJson> {
  return { ...describeArray(array), expiresAt: array.expiresAt, ...valuesAsJson(await readValues(request, array)) };
}
