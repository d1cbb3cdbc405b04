/**
 * The relay's baseline, a process each. With no argument, a server that keeps a request's body in a reused buffer and
 * answers with as many bytes as the path says. With that server's URL, a proxy to it.
 */
import { once } from 'node:events';
import { Agent, createServer, type RequestListener, request } from 'node:http';
import type { AddressInfo } from 'node:net';

const [target] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true });
let memory = Buffer.alloc(0);

const serve: RequestListener = (incoming, outgoing) => {
  const answerBytes = Number(incoming.url?.slice(1));
  const bytes = Math.max(answerBytes, Number(incoming.headers['content-length']));
  if (bytes > memory.length) memory = Buffer.alloc(bytes, 1);
  let filled = 0;
  incoming.on('data', (chunk: Buffer) => (filled += chunk.copy(memory, filled)));
  incoming.on('end', () => outgoing.end(memory.subarray(0, answerBytes)));
};

const forward: RequestListener = (incoming, outgoing) => {
  const { method, headers } = incoming;
  incoming.pipe(
    request(target + incoming.url, { agent, method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(200, answer.headers)),
    ),
  );
};

const server = createServer(target ? forward : serve).listen(0, '127.0.0.1');
await once(server, 'listening');
process.on('disconnect', () => process.exit());
console.log(`Ready at http://127.0.0.1:${(server.address() as AddressInfo).port}`);
