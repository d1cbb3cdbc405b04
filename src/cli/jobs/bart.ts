/** A BART array is two files and has axes of its own, so it is made a .npy file here, before it is sent. */
import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { FileInput } from '../../client/arrays.js';
import type { JobRequest } from '../../client/types.js';
import { conversionOf } from '../../formats/bart-inputs.js';
import { type BartScan, surveyScan } from '../../formats/bart-scan.js';
import { type Cfl, isCfl, openCfl } from '../../formats/cfl.js';
import { UsageError } from './exit.js';
import type { Workspace } from './session.js';

/** Those that work on an image and a trajectory. */
export const bartOperations = ['forward', 'adjoint', 'normal', 'inverse', 'density'];

/** It keeps the file's name, for the job to show. Jobs that need the same conversion share one file. */
async function convert(input: string, file: Cfl, scan: BartScan, { scratch, signal }: Workspace): Promise<FileInput> {
  const conversion = conversionOf(input, file, scan);
  const key = JSON.stringify([input, file.path, conversion.shape, scan.frames]);
  const folder = join(await scratch(), createHash('sha256').update(key).digest('hex'));
  const path = join(folder, basename(file.path));
  const isNew = await mkdir(folder, { recursive: true });
  if (isNew) await writeFile(path, conversion.npy(), { signal });
  return { path };
}

/** The request with .npy files in place of BART's, and with the fields that those imply. */
export async function readBartFiles(
  request: JobRequest,
  workspace: Workspace,
): Promise<{ request: JobRequest; scan?: BartScan }> {
  const inputs: Record<string, unknown> = { ...request.inputs };
  const files: Record<string, Cfl> = {};
  for (const [name, input] of Object.entries(inputs)) {
    const path = (input as Partial<FileInput> | null)?.path;
    if (typeof path === 'string' && isCfl(path)) files[name] = openCfl(path);
  }
  if (Object.keys(files).length === 0) return { request };
  if (!bartOperations.includes(request.operation)) {
    throw new UsageError(`BART's files are for ${bartOperations.join(', ')}, and not for ${request.operation}`);
  }
  const scan = await surveyScan(files, Object.keys(inputs), request as object);
  for (const [name, file] of Object.entries(files)) inputs[name] = await convert(name, file, scan, workspace);
  return { request: { ...request, ...scan.fields, inputs } as JobRequest, scan };
}
