/** Finding out what a file holds. */
import { parseNpyHeader } from '../../arrays/npy.js';
import type { FileSummary } from '../../files/summary-schema.js';
import { dtypeOf } from '../../spec/dtype.js';
import { headerBytes } from '../arrays/values.js';
import { formOf, post, type Watch, withQuery } from '../service/api.js';
import type { Attachment } from './draft.js';

/** The service reads a file whole to describe it, so a larger one is sent only once, with its job. */
export const mostInspectedBytes = 64 * 2 ** 20;

async function lengthOnDisk(file: File): Promise<number> {
  let length = 0;
  const write = (chunk: Uint8Array): void => {
    length += chunk.length;
  };
  await file.stream().pipeTo(new WritableStream({ write }));
  return length;
}

/**
 * Chromium will not read a file that was saved after it was chosen. Firefox reads it, but would send it under its old
 * length, which only reading it through can tell.
 */
export async function checkUnchanged(file: File): Promise<void> {
  const length = await lengthOnDisk(file).catch(() => undefined);
  if (length !== file.size)
    throw new Error(`${file.name} has changed or moved since it was chosen. Choose the file again.`);
}

/** Of a .npy file, from its header alone. What cannot be read here is left to the service to explain. */
async function summariseHeader(file: File): Promise<FileSummary | undefined> {
  try {
    const header = parseNpyHeader(Buffer.from(await file.slice(0, headerBytes).arrayBuffer()));
    return header && { format: 'npy', arrays: [{ name: '', shape: header.shape, dtype: dtypeOf(header.descr).name }] };
  } catch {
    return undefined;
  }
}

export async function inspect(
  { files: [file], pick, where }: Attachment,
  watch: Watch,
): Promise<Pick<Attachment, 'summary' | 'problem'>> {
  try {
    const local = await summariseHeader(file);
    // Complex numbers are no nodes or times, and so have no plot.
    if (file.size > mostInspectedBytes || local?.arrays?.[0].dtype.startsWith('complex')) return { summary: local };
    await checkUnchanged(file);
    const summary = await post<FileSummary>(withQuery('v1/files/inspect', { pick, where }), formOf({ file }), watch);
    return { summary, problem: undefined };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}
