import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';

/** Opens the service's queues as any tool for BullMQ would, until the test ends. */
export function bullQueues(socket: string) {
  const connection = new Redis(socket).on('error', () => {});
  onTestFinished(() => connection.disconnect());
  return (lane: string) =>
    new Queue(lane, { connection, prefix: '{nfft}:bull', skipMetasUpdate: true }).on('error', () => {});
}
