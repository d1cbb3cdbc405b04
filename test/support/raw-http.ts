import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';

/** A request whose headers and pace are the test's to choose, which `fetch` does not allow. */
export function rawRequest(url: string, method: string, headers: OutgoingHttpHeaders) {
  const outgoing = request(url, { method, headers, agent: false });
  const answer = new Promise<IncomingMessage>((resolve, reject) =>
    outgoing.on('response', resolve).on('error', reject),
  ).then(async (response) => ({ status: response.statusCode, body: JSON.parse(await text(response)) }));
  // A test that cuts the connection never looks at the answer.
  answer.catch(() => {});
  return { outgoing, answer };
}
