import { createHash } from 'node:crypto';
import type { Replay } from '../queue/submit.js';
import type { Upload } from '../store/ingest.js';

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value, sortKeys)).digest('base64url');
}

/** A request is the same whatever the order of its fields and parts, or its multipart boundary. */
export function replayOf(
  owner: string,
  idempotencyKey: string,
  body: unknown,
  uploads: Record<string, Upload>,
): Replay {
  const files = Object.entries(uploads).map(([name, { descr, shape, checksum }]) => [name, { descr, shape, checksum }]);
  return { key: digest([owner, idempotencyKey]), fingerprint: digest([body, Object.fromEntries(files)]) };
}
