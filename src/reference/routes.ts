/**
 * What we add to RapiDoc's TRY panels: ids that exist, and files as downloads. It has no option for either, so this
 * sets properties of its <api-request> elements, and test/reference/page.test.ts checks them.
 */
import type { RapiDocElement } from 'rapidoc';
import type { Job } from '../spec/resources.js';
import { fileNames } from './openapi.js';
import { root } from './service.js';

interface RequestPanel extends HTMLElement {
  path: string;
  responseText: string;
  responseIsBlob: boolean;
  responseBlobType: string;
  responseBlobUrl: string;
  respContentDisposition: string;
}

type Collection = 'jobs' | 'arrays' | 'batches';

function fillId(reference: RapiDocElement, collection: Collection, id: string): void {
  for (const panel of reference.shadowRoot?.querySelectorAll<RequestPanel>('api-request') ?? []) {
    const input = panel.shadowRoot?.querySelector<HTMLInputElement>('[data-ptype=path][data-pname=id]');
    if (input && panel.path.startsWith(`/v1/${collection}/`)) input.value = id;
  }
}

export function fillIdsOfJob(reference: RapiDocElement, { id, outputs }: Job): void {
  fillId(reference, 'jobs', id);
  const [output] = Object.values(outputs);
  if (output) fillId(reference, 'arrays', output.id);
}

async function offerFile(panel: RequestPanel, response: Response, name: string): Promise<void> {
  panel.responseText = '';
  panel.responseBlobUrl = URL.createObjectURL(await response.blob());
  Object.assign(panel, { responseIsBlob: true, responseBlobType: 'download', respContentDisposition: name });
}

export function watchAnswers(reference: RapiDocElement): void {
  reference.addEventListener('after-try', (event) => {
    const { response, responseBody: body } = event.detail;
    if (!response?.ok) return;
    const fileName = fileNames[response.headers.get('content-type')];
    if (fileName) return void offerFile(event.composedPath()[0] as RequestPanel, response, fileName);
    if (!body?.id) return;
    const collection = response.url.slice(root.length).split(/[/?]/)[2];
    if (collection === 'jobs') return fillIdsOfJob(reference, body);
    fillId(reference, collection, body.id);
    if (body.jobs?.[0]?.outputs) fillIdsOfJob(reference, body.jobs[0]);
  });
}
