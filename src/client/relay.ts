/** A call through the API, which works wherever HTTP does. */
import { encodeFrame, FrameReader } from '../calls/frames.js';
import { type Answer, callType } from '../calls/messages.js';
import { readReply } from '../calls/session.js';
import { bytesPart } from './arrays.js';
import type { Call } from './call.js';
import type { Transport } from './transport.js';
import type { Outcome } from './types.js';

export async function relay(transport: Transport, call: Call): Promise<Outcome> {
  const { spec, arrays, values, options } = call;
  const body = { type: callType, parts: [bytesPart(encodeFrame({ spec, arrays }), ...values)] };
  const response = await transport.post('/v1/calls', body, callType, options);
  const reader = new FrameReader(response);
  try {
    const answer = await readReply<Answer>(reader, call.onRunning);
    return await call.finish(answer, 'relay', (target) => reader.readInto(target));
  } catch (error) {
    response.destroy();
    throw error;
  }
}
