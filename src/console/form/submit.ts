/** Sending the draft. */
import { signal } from '@preact/signals';
import type { AcceptedBatch, Job, StoredArray } from '../../spec/resources.js';
import { counted } from '../parts/format.js';
import { formOf, post, type Watch, withQuery } from '../service/api.js';
import { go, route } from '../service/route.js';
import { filesSettled } from './attach.js';
import { changeAttachment, changeTexts, type Draft, draft, severalInputs } from './draft.js';
import { checkUnchanged } from './inspect.js';
import { pickOf, type Run, runsOf, usedAttachments } from './runs.js';

export const sending = signal<{ sentBytes: number; totalBytes: number; stop: () => void } | undefined>(undefined);
export const failure = signal<Error | undefined>(undefined);
// A failure speaks of the draft as it was.
draft.subscribe(() => {
  failure.value = undefined;
});

const bytesOf = (files: File[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** Makes one progress of several uploads. Each call of the result starts the next, with those files. */
function progressOver(all: File[], stopper: AbortController): (files: File[]) => Watch {
  const totalBytes = bytesOf(all);
  let started = 0;
  return (files) => {
    const [before, bytes] = [started, bytesOf(files)];
    started += bytes;
    const onProgress = (share: number): void => {
      sending.value = { sentBytes: before + share * bytes, totalBytes, stop: () => stopper.abort() };
    };
    return { signal: stopper.signal, onProgress };
  };
}

/** One after another, each with its own files. */
async function sendJobs(current: Draft, runs: Run[], stopper: AbortController): Promise<string> {
  const used = usedAttachments(current);
  const pick = used.map((each) => pickOf(current, each)).filter(Boolean);
  const path = withQuery('v1/jobs', { pick: pick.join(), where: used.find(({ where }) => where)?.where });
  const watch = progressOver(
    runs.flatMap(({ files }) => Object.values(files)),
    stopper,
  );
  const jobs: Job[] = [];
  for (const { spec, files } of runs) {
    const body = formOf({ spec: JSON.stringify(spec), ...files });
    const job = await post<Job>(path, body, watch(Object.values(files))).catch((error: Error) => {
      if (runs.length === 1) throw error;
      throw new Error(`After ${counted(jobs.length, 'job')}, “${spec.label}” was not accepted: ${error.message}`);
    });
    jobs.push(job);
  }
  return jobs.length > 1 ? 'jobs' : `jobs/${jobs[0].id}`;
}

/** A batch takes stored arrays, so each file is stored first, once. */
async function sendBatch(current: Draft, runs: Run[], stopper: AbortController): Promise<string> {
  const used = usedAttachments(current);
  const watch = progressOver(
    used.flatMap(({ files }) => files),
    stopper,
  );
  const ids = new Map<File, string>();
  for (const attachment of used) {
    const path = withQuery('v1/arrays', { pick: pickOf(current, attachment) || attachment.role });
    for (const file of attachment.files) {
      const { id } = await post<StoredArray>(path, formOf({ file }), watch([file]));
      ids.set(file, id);
    }
  }
  const jobs = runs.map(({ spec, files }) => {
    const stored = Object.entries(files).map(([role, file]) => [role, { id: ids.get(file) }]);
    return { ...spec, inputs: { ...spec.inputs, ...Object.fromEntries(stored) } };
  });
  const label = current.texts.label?.trim() || [current.operation, current.sweep.path].filter(Boolean).join(' by ');
  return `batches/${(await post<AcceptedBatch>('v1/batches', { label, jobs }, { signal: stopper.signal })).id}`;
}

async function checkFiles(current: Draft): Promise<void> {
  for (const { key, files } of usedAttachments(current)) {
    await Promise.all(files.map(checkUnchanged)).catch((error: Error) => {
      changeAttachment(key, { problem: error.message });
      throw error;
    });
  }
}

/** Runs the draft, and then shows what it became, unless the user has moved on. */
export async function submit(): Promise<void> {
  if (sending.value) return;
  const stopper = new AbortController();
  sending.value = { sentBytes: 0, totalBytes: 0, stop: () => stopper.abort() };
  failure.value = undefined;
  try {
    await filesSettled();
    const current = draft.value;
    await checkFiles(current);
    const runs = runsOf(current);
    // Only a job's own form can read several inputs from one file.
    const send = runs.length > 1 && !(severalInputs in runs[0].files) ? sendBatch : sendJobs;
    const page = await send(current, runs, stopper);
    // The next files would otherwise get this job's name.
    changeTexts({ label: '' });
    if (route.value.page === 'new') go(page);
  } catch (error) {
    if (!stopper.signal.aborted) failure.value = error as Error;
  } finally {
    sending.value = undefined;
  }
}
