/** Handing files to the browser's downloads. A plain link could not carry the key. */
import type { Job } from '../../spec/resources.js';
import { request } from '../service/api.js';
import { titleOf } from './format.js';

/** The name of something that is saved from a job, without its extension. */
export function fileStem(job: Job, what: string): string {
  const title = titleOf(job).replace(/\.[a-z]+\b/gi, '');
  return `${title.slice(0, 60)}-${what}`.replace(/[^\p{L}\p{N}]+/gu, '-').replace(/^-/, '');
}

function save(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function saveAnswer(name: string, path: string): Promise<void> {
  save(name, await (await request(path)).blob());
}

const charactersAtOnce = 2 ** 20;

/** The text goes into blobs as it comes, which a browser may keep on disk. */
export function saveCsv(name: string, pieces: Iterable<string>): void {
  const blobs: Blob[] = [];
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < charactersAtOnce) continue;
    blobs.push(new Blob([text]));
    text = '';
  }
  save(name, new Blob([...blobs, text], { type: 'text/csv' }));
}
