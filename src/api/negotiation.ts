/** Choosing an answer's form from the request's headers. */
import type { FastifyReply } from 'fastify';
import Negotiator from 'negotiator';

export const npyType = 'application/x-npy';
export const csvType = 'text/csv';

/** With their charsets, since an `Accept` that names a parameter matches only a type that has it. */
const mediaTypes = { npy: npyType, json: 'application/json;charset=utf-8', csv: `${csvType};charset=utf-8` };
export type Format = keyof typeof mediaTypes;

/** Tells caches that the answer depends on this request header. */
export function varyOn(reply: FastifyReply, header: string): void {
  const earlier = reply.getHeader('vary')?.toString().split(', ') ?? [];
  reply.header('vary', [...new Set([...earlier, header])].join(', '));
}

/** The format that `Accept` ranks highest. The first is the default: it wins a tie, and stands in if none is accepted. */
export function chooseFormat(reply: FastifyReply, formats: readonly Format[]): Format {
  varyOn(reply, 'Accept');
  const best = new Negotiator(reply.request).mediaType(formats.map((format) => mediaTypes[format]));
  return formats.find((format) => mediaTypes[format] === best) ?? formats[0];
}
