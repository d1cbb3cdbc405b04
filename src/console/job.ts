/** One job in full. */
import type { ArrayJson, ArrayReference, Job } from '../spec/resources.js';
import { call, read } from './api.js';
import { type Child, element, formatMs, guarded, note, table } from './dom.js';

const stepColours: Record<string, string> = {
  queue: '#9aa5b4',
  load: '#4e79a7',
  plan: '#f28e2b',
  copyIn: '#76b7b2',
  sort: '#e15759',
  rollOff: '#edc948',
  fft: '#59a14f',
  convolution: '#b07aa1',
  copyOut: '#ff9da7',
  store: '#9c755f',
  other: '#dfe3ea',
};
const mostTextElements = 2 ** 20;
const mostShown = 20;

const sizeOf = ({ shape }: ArrayReference): number => shape.reduce((product, length) => product * length, 1);

function timingBar({ timings: { total, ...steps } }: Job): Child[] {
  if (total === undefined) return [];
  const other = Object.values(steps).reduce((rest, ms) => rest - ms, total);
  const parts = Object.entries(other > 0 ? { ...steps, other } : steps).map(([step, ms]) => ({
    ms,
    text: `${step} ${formatMs(ms)}`,
    paint: `background: ${stepColours[step]}`,
  }));
  const legend = parts.map(({ text, paint }) =>
    element('small', {}, element('span', { className: 'swatch', style: paint }), text),
  );
  return [
    element('h3', {}, `Timings: ${formatMs(total)} in all`),
    element(
      'div',
      { className: 'bar' },
      ...parts.map(({ ms, text, paint }) => element('div', { title: text, style: `${paint}; flex: ${ms * 1000}` })),
    ),
    element('div', { className: 'row' }, ...legend),
  ];
}

function captionOf({ outputs, settings }: Job): string {
  if (outputs.peaks) return outputs.power ? 'The spectrum of the first curve' : 'The peaks of the first curve';
  const part = outputs.coefficients && (settings?.modes as number[] | undefined)?.length === 3 ? ', middle slice' : '';
  return `${outputs.weights ? 'Weights' : 'Magnitude'}${Number(settings?.batch) > 1 ? ' of the first item' : ''}${part}`;
}

/** An image's own request could not carry the key. */
async function picture(job: Job, view: string, caption: string): Promise<HTMLElement> {
  const src = URL.createObjectURL(await (await call(`v1/jobs/${job.id}/picture?view=${view}`)).blob());
  const image = element('img', { src, alt: caption, onload: () => URL.revokeObjectURL(src) });
  return element('figure', {}, image, element('figcaption', {}, caption));
}

async function peakTable(peaks: ArrayReference): Promise<Child> {
  if (sizeOf(peaks) > mostTextElements) return undefined;
  const { real } = await read<ArrayJson>(`v1/arrays/${peaks.id}?format=json`);
  const pairs = Array.from({ length: Math.min(peaks.shape[1], mostShown) }, (_, peak) =>
    real.slice(2 * peak, 2 * peak + 2),
  );
  const rows = pairs.flatMap(([frequency, power]) =>
    frequency === null || power === null ? [] : [[frequency, 1 / frequency, power]],
  );
  return table(
    ['frequency', 'period', 'power'],
    rows.map((row) => row.map((value) => value.toPrecision(8))),
  );
}

async function results(job: Job): Promise<Child[]> {
  if (job.status !== 'completed') return [];
  const pending = [
    picture(job, 'result', captionOf(job)),
    ...(job.report.residuals ? [picture(job, 'residuals', 'The residual after each step')] : []),
    ...(job.outputs.peaks ? [peakTable(job.outputs.peaks)] : []),
  ];
  return Promise.all(pending.map((each) => each.catch((error: Error) => note(error.message))));
}

async function download(name: string, { id }: ArrayReference, format: string): Promise<void> {
  const href = URL.createObjectURL(await (await call(`v1/arrays/${id}?format=${format}`)).blob());
  element('a', { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function downloads({ outputs }: Job, alert: HTMLElement): HTMLElement[] {
  return Object.entries(outputs).map(([name, array]) => {
    const formats = sizeOf(array) > mostTextElements ? ['npy'] : ['npy', 'csv', 'json'];
    const buttons = formats.map((format) =>
      element('button', { onclick: guarded(alert, () => download(name, array, format)) }, `.${format}`),
    );
    return element(
      'div',
      { className: 'row' },
      `${name}: (${array.shape.join(', ')}) ${array.dtype}. Download as`,
      ...buttons,
    );
  });
}

function settingsTable({
  spec: { inputs, ...spec },
  settings,
  report: { residuals, curveErrors, ...report },
}: Job): HTMLElement {
  const { options, launches, ...used } = settings ?? {};
  const text = (value: unknown): string =>
    typeof value === 'string' ? value : JSON.stringify(value).replaceAll(',', ', ');
  return table(
    [],
    Object.entries({ ...spec, ...used, ...report }).map(([name, value]) => [name, text(value)]),
  );
}

export async function describeJob(job: Job): Promise<HTMLElement> {
  const { id, spec, status, device, error, progress, report } = job;
  const alert = element('p', { role: 'alert' }, error?.detail);
  const unfinished = status === 'queued' || status === 'running';
  const remove = async (): Promise<void> => {
    await call(`v1/jobs/${id}${unfinished ? '/cancel' : ''}`, { method: unfinished ? 'POST' : 'DELETE' });
    if (!unfinished) location.hash = '';
  };
  return element(
    'div',
    {},
    element('h2', {}, `${spec.operation} `, element('span', { className: status }, status)),
    note(`${id}${device ? ` on ${device.name}` : ''}`),
    alert,
    unfinished && element('progress', progress ? { value: progress.done, max: progress.total } : {}),
    ...(report.curveErrors ?? [])
      .slice(0, mostShown)
      .map(({ curve, detail }) => element('p', { className: 'failed' }, `curve ${curve}: ${detail}`)),
    ...(await results(job)),
    ...downloads(job, alert),
    ...timingBar(job),
    element('h3', {}, 'Settings'),
    settingsTable(job),
    element(
      'div',
      { className: 'row' },
      element('button', { onclick: guarded(alert, remove) }, unfinished ? 'Cancel job' : 'Delete job'),
    ),
  );
}
