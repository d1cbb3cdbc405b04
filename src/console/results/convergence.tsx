import type { VNode } from 'preact';
import type { Job } from '../../spec/resources.js';
import { fileStem } from '../parts/save.js';
import { scatter } from '../plots/figure.js';
import { Plot } from '../plots/plot.js';

/** How a solver's residual and objective fell. A long run reports only its last steps. */
export function Convergence({ job }: { job: Job }): VNode | null {
  const { residuals, objectives, steps } = job.report;
  const histories = Object.entries({ Residual: residuals, Objective: objectives }).flatMap(([name, heights]) =>
    heights?.length ? [{ name, heights }] : [],
  );
  if (histories.length === 0) return null;
  return (
    <section class="pair">
      {histories.map(({ name, heights }) => {
        const stepOf = heights.map((_, index) => (steps ?? heights.length) - heights.length + index + 1);
        const figure = {
          traces: [scatter(stepOf, heights, { mode: heights.length > 100 ? 'lines' : 'lines+markers' })],
          x: { title: 'step' },
          y: { title: name.toLowerCase(), isLogarithmic: true },
        };
        return (
          <Plot key={name} title={name} fileStem={fileStem(job, name)} size="small" inputs={[]} load={() => figure} />
        );
      })}
    </section>
  );
}
