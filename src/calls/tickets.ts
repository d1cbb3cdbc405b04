/** A ticket lets one key call one worker for a while. The API signs it with a key that the worker has left in Redis. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import { fieldError } from '../spec/errors.js';

export interface Permit {
  owner: string;
  /** How long this owner's stored arrays stay after their last use. */
  keepMs: number;
  /** By the worker's own clock, so that the machines' need not agree. */
  untilMs: number;
}

function signature(signingKey: string, body: string): Buffer {
  return createHmac('sha256', signingKey).update(body).digest();
}

export function signTicket(signingKey: string, permit: Permit): string {
  const body = Buffer.from(JSON.stringify(permit)).toString('base64url');
  return `${body}.${signature(signingKey, body).toString('base64url')}`;
}

/** Does not look at the time. */
export function readTicket(signingKey: string, ticket: string): Permit {
  const [body, signed = ''] = ticket.split('.');
  const [given, expected] = [Buffer.from(signed, 'base64url'), signature(signingKey, body)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw fieldError('unauthorized', 'ticket', 'expected one that the API gave out for this worker');
  return JSON.parse(Buffer.from(body, 'base64url').toString());
}
