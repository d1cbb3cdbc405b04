/** Which figure suits a job's result. */
import { itemAxes } from '../formats/items.js';
import { elementCount } from '../spec/dtype.js';
import type { ArrayReference, Job } from '../spec/resources.js';
import type { Figure, Plot } from './figure.js';
import { half, type ModeSettings, modeImage, modeLine } from './modes.js';
import { periodogramPlots, unlessGone } from './periodogram.js';
import { Envelope } from './reduce.js';
import { skyImage } from './sky.js';
import { type Part, placeAmong, type Scan, type Source } from './source.js';
import { objectivePlot, residualPlot } from './steps.js';

export const pictureViews = ['result', 'residuals', 'objective'] as const;

export interface PictureRequest extends Part {
  view?: (typeof pictureViews)[number];
}

async function indexLine(
  array: ArrayReference,
  label: string,
  first: number,
  count: number,
  scan: Scan,
): Promise<Plot> {
  const line = new Envelope(count);
  await scan(array, first, count, (value, index) => line.set(index, value));
  const x = { label: 'index', range: [0, Math.max(count - 1, 0)] as [number, number], whole: true };
  return { x, y: { label }, series: [{ style: 'line', points: line.points() }] };
}

async function arrayFigure(
  job: Job,
  { item = 0, slice }: Part,
  scan: Scan,
  titled: (...words: string[]) => string,
): Promise<Figure> {
  const [[output, array]] = Object.entries(job.outputs);
  const settings = job.settings as ModeSettings;
  const length = elementCount(itemAxes(job, output));
  const slices = output === 'coefficients' && settings.modes.length === 3 ? settings.modes[0] : 1;
  const part = { item, slice: slice ?? half(slices) };
  const title = titled(
    ...placeAmong('item', item, elementCount(array.shape) / length || 1),
    ...placeAmong('slice', part.slice, slices),
  );
  if (output === 'image') return { title, image: await skyImage(job, item, scan) };
  if (output !== 'coefficients') {
    const label = output === 'weights' ? 'weight' : 'magnitude';
    return { title, plots: [await indexLine(array, label, item * length, length, scan)] };
  }
  if (settings.modes.length === 1) return { title, plots: [await modeLine(array, settings, item, scan)] };
  return { title, image: await modeImage(array, settings, part, scan) };
}

export async function figureOf(
  job: Job,
  { view = 'result', ...part }: PictureRequest,
  source: Source,
): Promise<Figure> {
  const { label, operation } = job.spec;
  const { name } = job.inputs?.times ?? {};
  const titled = (...words: string[]): string => [label ?? name ?? operation, ...words].join(' · ');
  if (view === 'residuals') return { title: titled(), plots: [residualPlot(job.report)] };
  if (view === 'objective') return { title: titled(), plots: [objectivePlot(job.report)] };
  if (!job.outputs.peaks) return arrayFigure(job, part, source.scan, titled);

  const { item: curve = 0 } = part;
  const place = placeAmong('item', curve, job.outputs.peaks.shape[0], 'curve');
  const id = await source.idOf(curve).catch(unlessGone);
  return { title: titled(...(id ? [id] : []), ...place), plots: await periodogramPlots(job, curve, source) };
}
