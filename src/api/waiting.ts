import type { FastifyReply } from 'fastify';
import { varyOn } from './negotiation.js';

export const maxWaitSeconds = 3600;

/** N of RFC 7240's `Prefer: wait=N`, or 0. */
export function waitSeconds(reply: FastifyReply): number {
  varyOn(reply, 'Prefer');
  const seconds = String(reply.request.headers.prefer ?? '').match(/(?:^|[,;])\s*wait\s*=\s*"?(\d+(?:\.\d+)?)/i)?.[1];
  return Math.min(Number(seconds ?? 0), maxWaitSeconds);
}

/** Runs `wait` with a signal that aborts after `seconds`, when the caller hangs up, or when the API shuts down. */
export async function waitUpTo<Result>(
  reply: FastifyReply,
  seconds: number | undefined,
  wait: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { closing } = reply.server.services;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  if (seconds === 0 || closing.aborted || reply.raw.destroyed) abort();
  const timer = seconds ? setTimeout(abort, seconds * 1000) : undefined;
  closing.addEventListener('abort', abort);
  reply.raw.once('close', abort);
  try {
    return await wait(controller.signal);
  } finally {
    clearTimeout(timer);
    closing.removeEventListener('abort', abort);
    reply.raw.off('close', abort);
  }
}
