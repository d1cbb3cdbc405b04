import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { callType } from '../../calls/messages.js';
import { specChecker } from '../../spec/check.js';
import { Closed, OneOf } from '../../spec/fields.js';
import { Origin } from '../../spec/origin.js';
import { ArrayJson, CallResult, Ticket } from '../../spec/resources.js';
import { answerFramedCall } from '../calls/framed.js';
import { answerPlainCall } from '../calls/plain.js';
import { npyType } from '../negotiation.js';
import { Binary, content, json, PickQuery, problems, specBodies } from '../openapi.js';

const tags = ['calls'];
const TicketRequest = Closed(
  {
    backend: Type.Optional(OneOf(['auto', 'cuda', 'cpu'], 'As in a spec')),
    nodes: Type.Optional(Type.String({ description: 'The id of stored nodes, which always lead to the same worker' })),
  },
  { title: 'TicketRequest' },
);
const checkTicketRequest = specChecker(TicketRequest);

const { shape, dtype, real, imag } = ArrayJson.properties;
const CallOutput = Type.Object({ shape, dtype, real, imag }, { title: 'CallOutput' });
const CallAnswer = Type.Object(
  {
    ...CallResult.properties,
    outputs: Type.Unsafe({ type: 'object', additionalProperties: CallOutput }),
    inputs: Type.Optional(
      Type.Unsafe({ type: 'object', additionalProperties: Origin, description: 'How those from a table were read' }),
    ),
  },
  { title: 'CallAnswer' },
);
/** Stands for a body that is still to be read, as frames. */
const frames = Symbol('frames');

async function callRoute(app: FastifyInstance): Promise<void> {
  app.addContentTypeParser(callType, (_request, _body, done) => done(null, frames));
  const schema = {
    operationId: 'call',
    summary: 'Run an operation now, and store nothing',
    tags,
    querystring: PickQuery,
    body: content({ ...specBodies, [callType]: Binary }),
    response: {
      200: content(
        { 'application/json': CallAnswer, [npyType]: Binary, [callType]: Binary },
        'The result with its outputs; or, if asked for, the first output; or, for frames, frames',
      ),
      ...problems,
    },
  };
  app.post('/v1/calls', { schema }, async ({ body }, reply) => {
    await (body === frames ? answerFramedCall(reply) : answerPlainCall(reply));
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
