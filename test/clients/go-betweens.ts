/** What a test puts between a client and the service, to watch the traffic or to spoil it. */
import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type RequestListener, request } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { type ErrorCode, ServiceError } from '../../src/spec/errors.js';
import type { Ticket } from '../../src/spec/resources.js';

/** Listens on loopback until the test ends. */
export async function listen(server: Server) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, sockets };
}

interface Changes {
  /** The error with which the paths of calls are answered. */
  refusal?: ErrorCode;
  ticket?: (ticket: Ticket) => Partial<Ticket>;
  tls?: { key: Buffer; cert: Buffer };
}

/** A proxy to an API. `posted` has the path of each POST. */
export async function apiProxy(target: string, changes: Changes = {}) {
  const posted: string[] = [];
  const pass: RequestListener = (incoming, outgoing) => {
    const { method, headers, url = '' } = incoming;
    if (method === 'POST') posted.push(url.split('?')[0]);
    if (changes.refusal && url.startsWith('/v1/calls')) {
      const problem = new ServiceError(changes.refusal, 'Not here').toProblem();
      outgoing.writeHead(problem.status, { 'content-type': 'application/problem+json' }).end(JSON.stringify(problem));
      return;
    }
    const passBack = async (answer: IncomingMessage) => {
      if (url === '/v1/calls/tickets' && answer.statusCode === 200 && changes.ticket) {
        const ticket = (await json(answer)) as Ticket;
        outgoing.setHeader('content-type', 'application/json');
        outgoing.end(JSON.stringify({ ...ticket, ...changes.ticket(ticket) }));
      } else answer.pipe(outgoing.writeHead(answer.statusCode ?? 500, answer.headers));
    };
    const onward = request(target + url, { method, headers }, (answer) => void passBack(answer));
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  };
  const { port } = await listen(changes.tls ? createHttpsServer(changes.tls, pass) : createHttpServer(pass));
  const count = (path: string) => posted.filter((each) => each === path).length;
  return { url: `${changes.tls ? 'https' : 'http'}://127.0.0.1:${port}`, posted, count };
}

/** A proxy to an API and to its worker. The first `cuts` sessions break once `cutAt` bytes have come back. */
export async function workerProxy(target: string, { cuts = 0, cutAt = 0 } = {}) {
  let workerPort = 0;
  const server = createServer((caller) => {
    let left = sockets.length < cuts ? cutAt : Number.POSITIVE_INFINITY;
    const worker = connect(workerPort, '127.0.0.1').on('error', () => {});
    caller.on('close', () => worker.destroy()).pipe(worker);
    worker.on('close', () => caller.end());
    worker.on('data', (piece: Buffer) => {
      caller.write(piece.subarray(0, left));
      left -= piece.length;
      if (left <= 0) worker.destroy();
    });
  });
  const { port, sockets } = await listen(server);
  const api = await apiProxy(target, {
    ticket(ticket) {
      workerPort = ticket.port;
      return { port };
    },
  });
  return { ...api, sessions: sockets, openSessions: () => sockets.filter(({ destroyed }) => !destroyed).length };
}
