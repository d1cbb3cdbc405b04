/** Calls in frames through the API, made by hand. */
import { type IncomingMessage, request } from 'node:http';
import { expect } from 'vitest';
import { encodeNpyHeader, parseNpyHeader } from '../../src/arrays/npy.js';
import { encodeFrame, FrameReader } from '../../src/calls/frames.js';
import { callType } from '../../src/calls/messages.js';
import { dataBytes } from '../../src/spec/dtype.js';
import type { Caller } from './caller.js';

export const inFrames = { 'content-type': callType };

/** The body of a call whose inputs are these .npy files. */
export function framedBody(spec: object, files: Record<string, Buffer> = {}) {
  const parts = Object.entries(files).map(([name, file]) => {
    const { offset, ...layout } = parseNpyHeader(file)!;
    return { array: { name, ...layout }, values: file.subarray(offset) };
  });
  const frame = encodeFrame({ spec, arrays: parts.map(({ array }) => array) });
  return Buffer.concat([frame, ...parts.map(({ values }) => values)]);
}

/** Leaves the body to be written. `reader` is that of an answer in frames. */
export function startFramedCall({ url, headers }: Caller) {
  const outgoing = request(`${url}/v1/calls`, { method: 'POST', headers: { ...headers, ...inFrames }, agent: false });
  const reader = new Promise<IncomingMessage>((resolve, reject) =>
    outgoing.on('response', resolve).on('error', reject),
  ).then((response) => {
    expect(response).toMatchObject({ statusCode: 200, headers: inFrames });
    return new FrameReader(response);
  });
  // A test that hangs up never looks at the answer.
  reader.catch(() => {});
  return { outgoing, reader };
}

/** The last frame, and each output as a .npy file. */
export async function readAnswer(reader: FrameReader) {
  let frame;
  do frame = JSON.parse(JSON.stringify(await reader.read()));
  while (frame.progress);
  const outputs: Record<string, Buffer> = {};
  for (const array of frame.arrays ?? []) {
    const values = Buffer.alloc(dataBytes(array));
    await reader.readInto(values);
    outputs[array.name] = Buffer.concat([encodeNpyHeader(array), values]);
  }
  return { ...frame, outputs };
}

export async function framedCall(caller: Caller, spec: object, files?: Record<string, Buffer>) {
  const { outgoing, reader } = startFramedCall(caller);
  outgoing.end(framedBody(spec, files));
  return readAnswer(await reader);
}
