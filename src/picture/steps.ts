/** A solver's progress. Of a long run the report has only the last steps. */
import { ServiceError } from '../spec/errors.js';
import type { Report } from '../spec/resources.js';
import type { Plot } from './figure.js';

function stepPlot(label: string, values: number[], steps = values.length): Plot {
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
  return stepPlot('relative residual', residuals, steps);
}

export function objectivePlot({ objectives, steps }: Report): Plot {
  if (!objectives) throw new ServiceError('not_found', 'Only an inverse has an objective');
  return stepPlot('objective', objectives, steps);
}
