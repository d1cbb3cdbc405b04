/** Addresses as the caller sees them, when a proxy mounts the service under a path. */
import type { FastifyReply, FastifyRequest } from 'fastify';

/** Segments that are not empty, so that no prefix can name another host. */
const plainPath = /^(\/[\w.~%!$&'()*+;=:@-]+)*$/;

/** The path that proxies took off the front of the URL, or ''. Each adds its part to `X-Forwarded-Prefix`. */
export function prefixOf({ headers }: FastifyRequest): string {
  const parts = String(headers['x-forwarded-prefix'] ?? '').split(',');
  const prefix = parts.map((part) => part.trim().replace(/\/$/, '')).join('');
  return plainPath.test(prefix) ? prefix : '';
}

export function setLocation(reply: FastifyReply, path: string): FastifyReply {
  return reply.header('location', prefixOf(reply.request) + path);
}
