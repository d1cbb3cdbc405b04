/** Which picture suits a job's result. Of a batch it shows the first item. */
import { elementCount } from '../spec/dtype.js';
import { ServiceError } from '../spec/errors.js';
import type { ArrayReference, Job } from '../spec/resources.js';
import type { Canvas } from './canvas.js';
import { Chart } from './chart.js';
import { Image } from './image.js';

export const pictureViews = ['result', 'residuals'] as const;

/** Visits a run of an output's elements in order: magnitudes if they are complex, else values. */
export type Scan = (
  array: ArrayReference,
  start: number,
  count: number,
  visit: (value: number, index: number) => void,
) => Promise<void>;

async function drawModes(array: ArrayReference, modes: number[], fftOrder: boolean, scan: Scan): Promise<Canvas> {
  const [columns, rows = 1, planes = 1] = modes.toReversed();
  const half = (size: number): number => Math.floor(size / 2);
  if (modes.length === 1) {
    const chart = new Chart({ label: 'k', from: -half(columns), to: columns - 1 - half(columns) });
    const [negative, rest] = [half(columns), columns - half(columns)];
    await scan(array, fftOrder ? rest : 0, negative, (value, index) => chart.lineTo(index - negative, value));
    await scan(array, fftOrder ? 0 : negative, rest, (value, index) => chart.lineTo(index, value));
    return chart.draw('magnitude');
  }
  const image = new Image(rows, columns);
  const centred = (index: number, size: number): number => (fftOrder ? (index + half(size)) % size : index);
  await scan(array, (fftOrder ? 0 : half(planes)) * rows * columns, rows * columns, (value, index) =>
    image.set(centred(Math.floor(index / columns), rows), centred(index % columns, columns), value),
  );
  return image.draw();
}

async function drawSpectrum({ outputs: { power, peaks }, report }: Job, scan: Scan): Promise<Canvas> {
  const { start = 0, step = 0, count = 0 } = report.frequencies ?? {};
  const chart = new Chart({ label: 'frequency', from: start, to: start + step * (count - 1) });
  if (power) await scan(power, 0, count, (value, index) => chart.lineTo(start + step * index, value));
  const atEdge = (report.edgePeaks ?? []).filter(({ curve }) => curve === 0).map(({ peak }) => peak);
  let frequency = 0;
  await scan(peaks, 0, 2 * peaks.shape[1], (value, index) => {
    if (index % 2 === 0) {
      frequency = value;
      return;
    }
    if (!power) chart.stem(frequency, value);
    if (atEdge.includes((index - 1) / 2)) chart.flag(frequency, value, 'peak at the edge');
  });
  return chart.draw(power ? 'power' : 'power of the peaks');
}

/** Of a long run the report has only the last steps. */
export function drawResiduals({ report }: Job): Canvas {
  if (!report.residuals) throw new ServiceError('not_found', 'Only an inverse has residuals');
  const { residuals, steps = residuals.length } = report;
  const shown = steps > residuals.length ? residuals : [1, ...residuals];
  const first = steps + 1 - shown.length;
  const chart = new Chart({ label: 'step', from: first, to: steps });
  for (const [index, residual] of shown.entries()) chart.lineTo(first + index, Math.log10(residual));
  return chart.draw('residual', true);
}

export async function drawResult(job: Job, scan: Scan): Promise<Canvas> {
  const { outputs } = job;
  const { modes, modeOrder, batch = 1 } = job.settings as { modes: number[]; modeOrder?: string; batch?: number };
  if (outputs.peaks) return drawSpectrum(job, scan);
  if (outputs.coefficients) return drawModes(outputs.coefficients, modes, modeOrder === 'fft', scan);
  const [array] = Object.values(outputs);
  const count = elementCount(array.shape) / batch;
  const chart = new Chart({ label: 'index', from: 0, to: count - 1 });
  await scan(array, 0, count, (value, index) => chart.lineTo(index, value));
  return chart.draw(outputs.weights ? 'weight' : 'magnitude');
}
