import type { FastifyInstance } from 'fastify';
import { ServiceError } from '../spec/errors.js';
import { sendProblem } from './problems.js';

const leastBytesPerSecond = 1024;

/** Ends a request whose body stalls, trickles or takes too long in all. */
export function limitUploadPace(app: FastifyInstance): void {
  const { uploadIdleSeconds, uploadSeconds } = app.config;
  app.addHook('onRequest', async ({ raw }, reply) => {
    if (raw.headers['content-length'] === undefined && raw.headers['transfer-encoding'] === undefined) return;
    const { socket } = raw;
    const startedAt = performance.now();
    let seen = socket.bytesRead;
    const check = (): void => {
      if (raw.complete || socket.destroyed) return clearInterval(timer);
      // Bytes that wait to be read mean that it is we who are slow.
      const slow = socket.bytesRead - seen < leastBytesPerSecond * uploadIdleSeconds && raw.readableLength === 0;
      seen = socket.bytesRead;
      if (!slow && performance.now() - startedAt < uploadSeconds * 1000) return;
      clearInterval(timer);
      if (reply.raw.headersSent) return void raw.destroy();
      const detail = slow
        ? `The upload brought under 1 KiB a second for ${uploadIdleSeconds} s (NFFT_UPLOAD_IDLE_SECONDS)`
        : `The upload took over ${uploadSeconds} s (NFFT_UPLOAD_SECONDS)`;
      // Destroying the request also wakes whatever waits for the rest of its body.
      reply.raw.once('close', () => raw.destroy());
      sendProblem(reply.header('connection', 'close'), new ServiceError('upload_timeout', detail).toProblem());
    };
    const timer = setInterval(check, Math.min(uploadIdleSeconds, uploadSeconds) * 1000).unref();
    raw.once('close', () => clearInterval(timer));
  });
}
