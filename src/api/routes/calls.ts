import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { callType } from '../../calls/messages.js';
import { specChecker } from '../../spec/check.js';
import { Closed, OneOf } from '../../spec/fields.js';
import { Ticket } from '../../spec/resources.js';
import { answerFramedCall } from '../calls/framed.js';
import { Binary, content, json, problems } from '../openapi.js';

const tags = ['calls'];
const TicketRequest = Closed(
  {
    backend: Type.Optional(OneOf(['auto', 'cuda', 'cpu'], 'As in a spec')),
    nodes: Type.Optional(Type.String({ description: 'The id of stored nodes, which always lead to the same worker' })),
  },
  { title: 'TicketRequest' },
);
const checkTicketRequest = specChecker(TicketRequest);

async function callRoute(app: FastifyInstance): Promise<void> {
  app.addContentTypeParser(callType, (_request, _body, done) => done(null));
  const schema = {
    operationId: 'call',
    summary: 'Run an operation now, and store nothing',
    tags,
    body: content({ [callType]: Binary }),
    response: { 200: content({ [callType]: Binary }, 'The result'), ...problems },
  };
  app.post('/v1/calls', { schema }, async (_request, reply) => {
    await answerFramedCall(reply);
    return reply;
  });
}

export async function callRoutes(app: FastifyInstance): Promise<void> {
  // In a scope of its own, since no other route takes frames.
  await app.register(callRoute);

  const ticketSchema = {
    operationId: 'getTicket',
    summary: 'Get a ticket for calls straight to a worker',
    tags,
    body: content({ 'application/json': TicketRequest }),
    response: { 200: json(Ticket, 'The worker, and a ticket for this key'), ...problems },
  };
  app.post('/v1/calls/tickets', { schema: ticketSchema }, ({ owner, body = {} }, reply) => {
    reply.header('cache-control', 'no-store');
    return app.services.directory.issueTicket(owner, checkTicketRequest(body));
  });
}
