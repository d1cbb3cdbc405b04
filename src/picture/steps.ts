/** A solver's progress. Of a long run the report has only the last steps. */
import { ServiceError } from '../spec/errors.js';
import type { Report } from '../spec/resources.js';
import type { Plot } from './figure.js';

function stepPlot(label: string, values: number[], steps: number): Plot {
  const first = steps + 1 - values.length;
  // An exact fit has no place on a logarithmic axis.
  const points = values.map((y, index) => ({ x: first + index, y })).filter(({ y }) => y > 0);
  return {
    x: { label: 'step', range: [first, steps], whole: true },
    y: { label, logarithmic: true },
    series: [{ style: 'line', points }],
  };
}

export function residualPlot({ residuals, steps }: Report): Plot {
  if (!residuals) throw new ServiceError('not_found', 'Only an inverse has residuals');
  const count = steps ?? residuals.length;
  return stepPlot('relative residual', count > residuals.length ? residuals : [1, ...residuals], count);
}

export function objectivePlot({ objectives, steps }: Report & { objectives?: number[] }): Plot {
  if (!objectives) throw new ServiceError('not_found', 'Only an inverse has an objective');
  return stepPlot('objective', objectives, steps ?? objectives.length);
}
