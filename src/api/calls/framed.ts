/** Calls that come and go as frames. Their values stream through in both directions. */
import type { FastifyReply } from 'fastify';
import { checkCallMessage } from '../../calls/check.js';
import { ConnectionLostError, encodeFrame, FrameReader } from '../../calls/frames.js';
import { type CallMessage, callType, type NamedArray, smallBytes } from '../../calls/messages.js';
import { dataBytes } from '../../spec/dtype.js';
import { fieldError, inside, quote, ServiceError } from '../../spec/errors.js';
import type { Limits } from '../../spec/limits.js';
import { parseSpec } from '../../spec/spec.js';
import { checkArrayBytes } from '../../store/ingest.js';
import { startAnswer } from '../downloads.js';
import { reportError } from '../problems.js';
import { forwardToCaller, gather } from './forward.js';
import { relayCall } from './relay.js';

function valueBytes(arrays: NamedArray[]): number {
  return arrays.reduce((sum, array) => sum + dataBytes(array), 0);
}

function cutShort(error: unknown, expected: string): unknown {
  if (!(error instanceof ConnectionLostError)) return error;
  return new ServiceError('bad_request', `The body is cut short: expected ${expected}`);
}

async function readCall(body: FrameReader, limits: Limits): Promise<CallMessage> {
  const call = checkCallMessage(await body.read().catch((error) => Promise.reject(cutShort(error, 'a whole frame'))));
  if (call.via !== undefined && call.via !== 'inline')
    throw fieldError('invalid_spec', 'via', `expected "inline" through the API, got ${quote(call.via)}`);
  for (const array of call.arrays) {
    try {
      checkArrayBytes(array, limits.maxArrayBytes);
    } catch (error) {
      throw inside(`inputs.${array.name}`, error);
    }
  }
  return call;
}

/** The rest of the body, which must have exactly `bytes`. */
async function* readValues(body: FrameReader, bytes: number): AsyncGenerator<Uint8Array> {
  const expected = `the ${bytes} bytes of the frame's arrays`;
  let seen = 0;
  try {
    for await (const piece of body.pieces(bytes + 1)) {
      seen += piece.length;
      if (seen > bytes) throw new ServiceError('bad_request', `The body goes on after ${expected}`);
      yield piece;
    }
  } catch (error) {
    if (seen !== bytes) throw cutShort(error, `${expected}, got ${seen}`);
  }
}

async function relayFrames(reply: FastifyReply): Promise<void> {
  const body = new FrameReader(reply.request.raw);
  const { spec, arrays } = await readCall(body, reply.server.config);
  const bytes = valueBytes(arrays);
  const start = (headers: object): void => {
    if (!reply.sent) startAnswer(reply.type(callType).headers(headers));
  };
  await relayCall(reply, {
    spec: parseSpec(spec),
    arrays,
    // Holding a small call's values saves the round trip that would make sure of the session.
    values: bytes <= smallBytes ? await gather(readValues(body, bytes)) : readValues(body, bytes),
    attempts: 1,
    onProgress(progress) {
      start({ 'x-accel-buffering': 'no' });
      reply.raw.write(encodeFrame({ progress }));
    },
    async deliver({ result, arrays: outputs }, next) {
      const frame = encodeFrame({ result, arrays: outputs });
      start({ 'content-length': frame.length + valueBytes(outputs), 'x-accel-buffering': 'no' });
      reply.raw.write(frame);
      await forwardToCaller(next(valueBytes(outputs)), reply);
      reply.raw.end();
    },
  });
}

export async function answerFramedCall(reply: FastifyReply): Promise<void> {
  try {
    await relayFrames(reply);
  } catch (error) {
    // The frame reader would pause the rest of the body, which has to be read and dropped.
    reply.request.raw.removeAllListeners('data').resume();
    if (!reply.sent) throw error;
    const problem = reportError(error as Error, reply.request);
    if (!reply.raw.writableEnded) reply.raw.end(encodeFrame({ error: problem }));
  }
}
