/** The ledger's record of stored arrays. */

import { encodeNpyHeader, fileBytes } from '../arrays/npy.js';
import { dataBytes, dtypeOf } from '../spec/dtype.js';
import { found, ServiceError } from '../spec/errors.js';
import { isId } from '../spec/fields.js';
import type { JobPlan } from '../spec/operation.js';
import type { Origin } from '../spec/origin.js';
import type { ArrayReference, JobInput } from '../spec/resources.js';
import type { ArrayRecord } from '../store/ingest.js';
import { answerWithinMs, checkVersion, type Ledger, list, script } from './ledger.js';

export interface ArrayFields {
  v: string;
  id: string;
  header: string;
  keptUntil: number;
}

type WithOrigin = ArrayRecord & { origin?: Origin | undefined };

export interface KeptArray extends WithOrigin {
  expiresAt: string;
}

export function encodeArray(array: WithOrigin): { id: string; header: string; bytes: number } {
  const { id, descr, shape, fortranOrder, offset, origin } = array;
  return { id, header: JSON.stringify({ descr, shape, fortranOrder, offset, origin }), bytes: fileBytes(array) };
}

export function decodeArray(fields: ArrayFields): KeptArray {
  checkVersion('array', fields);
  return { id: fields.id, ...JSON.parse(fields.header), expiresAt: new Date(fields.keptUntil).toISOString() };
}

export function referenceTo({ id, shape, descr }: ArrayRecord): ArrayReference {
  return { id, shape, dtype: dtypeOf(descr).name };
}

export function describeArray(array: WithOrigin): JobInput {
  return { ...referenceTo(array), ...array.origin };
}

/** What a job's outputs will count for in its owner's quota. */
export function outputBytes({ outputs }: JobPlan): number {
  const layouts = Object.values(outputs).map((output) => ({ ...output, fortranOrder: false }));
  return layouts.reduce((sum, layout) => sum + encodeNpyHeader(layout).length + dataBytes(layout), 0);
}

export function storageQuotaError(wanted: number, stored: number, limit: number): ServiceError {
  const state = `This needs ${wanted} bytes, and the key already holds ${stored} of its ${limit} (NFFT_MAX_STORED_BYTES)`;
  return new ServiceError('storage_quota', `${state}; delete arrays or jobs to make room`);
}

const addScript = script(
  'add-array',
  /* lua */ `
  local stored = storedBytes(args.owner)
  if stored + args.array.bytes > args.maxStoredBytes then return { stored = stored } end
  addArray(args.array, args.owner, args.keepMs)
  return { array = shown(load('array', args.array.id)) }`,
  { newWork: true },
);

export async function addArray(
  ledger: Ledger,
  record: ArrayRecord,
  terms: { owner: string; keepMs: number; maxStoredBytes: number },
): Promise<KeptArray> {
  const reply = await ledger.run<{ array: ArrayFields } | { stored: number }>(addScript, {
    array: encodeArray(record),
    ...terms,
  });
  if ('stored' in reply) throw storageQuotaError(fileBytes(record), reply.stored, terms.maxStoredBytes);
  return decodeArray(reply.array);
}

const storedBytesScript = script('stored-bytes', 'return storedBytes(args.owner)');

export function storedBytes(ledger: Ledger, owner: string): Promise<number> {
  return ledger.run(storedBytesScript, { owner });
}

const findScript = script(
  'find-arrays',
  /* lua */ `
  local found = {}
  for _, id in ipairs(args.ids) do found[#found + 1] = shown(loadOwn('array', id)) end
  return found`,
);

/** Those of `ids` that exist and are this owner's. */
export async function findArrays(ledger: Ledger, owner: string, ids: string[]): Promise<Map<string, KeptArray>> {
  if (ids.length === 0) return new Map();
  const args = { owner, ids: [...new Set(ids)].filter(isId) };
  const found = await ledger.run<ArrayFields[]>(findScript, args, answerWithinMs + args.ids.length / 50);
  return new Map(list(found).map((fields) => [fields.id, decodeArray(fields)]));
}

/** Throws `not_found` unless the owner has it. */
export async function findArray(ledger: Ledger, owner: string, id: string): Promise<KeptArray> {
  return found((await findArrays(ledger, owner, [id])).get(id), 'array', id);
}

const useScript = script(
  'use-array',
  /* lua */ `
  local array = loadOwn('array', args.id)
  if not array then return false end
  if tonumber(array.expiresAt) < uptime + 0.9 * args.keepMs then
    keepWith({ expiresAt = uptime + args.keepMs }, array)
  end
  return shown(array)`,
);

/** Finds an array for a call, and keeps it for `keepMs` more. That is written only when a tenth of it has passed. */
export async function useArray(
  ledger: Ledger,
  use: { owner: string; id: string; keepMs: number },
): Promise<KeptArray | undefined> {
  const fields = await ledger.run<ArrayFields | false>(useScript, use);
  return fields ? decodeArray(fields) : undefined;
}

const deleteScript = script(
  'delete-array',
  /* lua */ `
  if not loadOwn('array', args.id) then return false end
  deleteArray(args.id)
  return true`,
);

export function deleteArray(ledger: Ledger, owner: string, id: string): Promise<boolean> {
  return ledger.run(deleteScript, { owner, id });
}
