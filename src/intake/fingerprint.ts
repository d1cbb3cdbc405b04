import type { Replay } from '../queue/submit.js';
import type { Upload } from '../store/ingest.js';
import { digestJson } from './json-digest.js';

/** A request is the same whatever the order of its fields and parts, or its multipart boundary. */
export async function replayOf(
  owner: string,
  idempotencyKey: string,
  body: unknown,
  uploads: Record<string, Upload>,
): Promise<Replay> {
  const files = Object.entries(uploads).map(([name, { descr, shape, checksum }]) => [name, { descr, shape, checksum }]);
  return {
    key: await digestJson([owner, idempotencyKey]),
    fingerprint: await digestJson([body, Object.fromEntries(files)]),
  };
}
