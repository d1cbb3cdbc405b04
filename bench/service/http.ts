import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';

const agent = new Agent({ keepAlive: true });

/** Node's own client, which costs far less than `fetch`. A call with parts is a POST. */
async function send(url: string, headers: OutgoingHttpHeaders, parts: (Buffer | string)[]): Promise<IncomingMessage> {
  const length = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = {
      agent,
      method: parts.length > 0 ? 'POST' : 'GET',
      headers: { ...headers, 'content-length': length },
    };
    const outgoing = request(url, options, resolve).on('error', reject);
    for (const part of parts) outgoing.write(part);
    outgoing.end();
  });
  if ((response.statusCode ?? 500) >= 300) throw new Error(`${url}: ${await text(response)}`);
  return response;
}

export async function callJson<Answer>(url: string, body?: object | Buffer, waitSeconds = 3600): Promise<Answer> {
  const parts = body ? [Buffer.isBuffer(body) ? body : JSON.stringify(body)] : [];
  return JSON.parse(
    await text(await send(url, { 'content-type': 'application/json', prefer: `wait=${waitSeconds}` }, parts)),
  );
}

/** Reads the answer and drops it. */
export async function transfer(
  url: string,
  headers: OutgoingHttpHeaders = {},
  parts: (Buffer | string)[] = [],
): Promise<IncomingMessage> {
  const response = await send(url, headers, parts);
  await finished(response.resume());
  return response;
}
