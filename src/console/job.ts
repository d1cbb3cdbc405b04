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

/** Of the first curve. */
async function peakTable({ outputs: { peaks }, report: { edgePeaks = [] } }: Job): Promise<Child> {
  if (sizeOf(peaks) > mostTextElements) return undefined;
  const { real } = await read<ArrayJson>(`v1/arrays/${peaks.id}?format=json`);
  const pairs = Array.from({ length: Math.min(peaks.shape[1], mostShown) }, (_, peak) =>
    real.slice(2 * peak, 2 * peak + 2),
  );
  const rows = pairs.flatMap(([frequency, power], rank) => {
    if (frequency === null || power === null) return [];
    const isAtEdge = edgePeaks.some(({ curve, peak }) => curve === 0 && peak === rank);
    const numbers = [frequency.toPrecision(13), (1 / frequency).toPrecision(13), power.toPrecision(8)];
    return [[...numbers, isAtEdge && 'at the edge of the grid']];
  });
  return table(['frequency', 'period', 'power', ''], rows);
}

function curveNotes({ report: { curveErrors = [], failedCurves = curveErrors.length, edgePeaks = [] } }: Job): Child[] {
  const failures = curveErrors.slice(0, mostShown).map(({ curve, detail }) => `curve ${curve}: ${detail}`);
  if (failedCurves > failures.length) failures.push(`${failedCurves} curves failed in all`);
  const atEdge = [...new Set(edgePeaks.map(({ curve }) => `curve ${curve}`))];
  const named = `${atEdge.slice(0, mostShown).join(', ')}${atEdge.length > mostShown ? ' and more' : ''}`;
  return [
    ...failures.map((text) => element('p', { className: 'failed' }, text)),
    atEdge.length > 0 && note(`The power may rise beyond an end of the grid, where there is a peak of ${named}.`),
  ];
}

function residualsCaption({ report: { residuals = [], steps = residuals.length } }: Job): string {
  const which = steps > residuals.length ? `each of the last ${residuals.length} of ${steps} steps` : 'each step';
  return `The residual after ${which}`;
}

async function results(job: Job): Promise<Child[]> {
  if (job.status !== 'completed') return [];
  const pending = [
    picture(job, 'result', captionOf(job)),
    ...(job.report.residuals ? [picture(job, 'residuals', residualsCaption(job))] : []),
    ...(job.outputs.peaks ? [peakTable(job)] : []),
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
  report: { residuals, curveErrors, edgePeaks, ...report },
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
  const { id, spec, status, device, error, progress } = job;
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
    ...curveNotes(job),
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
