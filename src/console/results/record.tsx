/** What a job says of itself: its cautions, its timings, and its settings. */
import type { VNode } from 'preact';
import type { Job } from '../../spec/resources.js';
import { counted, formatMs, formatNumber } from '../parts/format.js';

/** Parts of the report that change how the result should be read. */
export function Cautions({ job: { report, spec } }: { job: Job }): VNode {
  const cautions = [
    report.converged === false &&
      'residual' in spec &&
      `The steps ran out before the residual reached ${spec.residual}.`,
    report.longBaselines &&
      `${counted(report.longBaselines, 'baseline is', 'baselines are')} too long for the pixel size.`,
    report.pixelsBeyondHorizon &&
      `${counted(report.pixelsBeyondHorizon, 'pixel lies', 'pixels lie')} beyond the horizon.`,
  ];
  return (
    <>
      {cautions.filter(Boolean).map((text) => (
        <p key={text} class="note warning">
          {text}
        </p>
      ))}
    </>
  );
}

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

export function Timings({ job }: { job: Job }): VNode | null {
  const { total, ...steps } = job.timings;
  if (total === undefined) return null;
  const other = Object.values(steps).reduce((rest, ms) => rest - ms, total);
  const parts = Object.entries(other > 0 ? { ...steps, other } : steps);
  return (
    <section>
      <h2>Timings: {formatMs(total)} in all</h2>
      <div class="bar">
        {parts.map(([step, ms]) => (
          <div key={step} title={step} style={{ background: stepColours[step], flexGrow: ms * 1000 }} />
        ))}
      </div>
      <div class="row quiet">
        {parts.map(([step, ms]) => (
          <span key={step}>
            <span class="swatch" style={{ background: stepColours[step] }} />
            {step} {formatMs(ms)}
          </span>
        ))}
      </div>
    </section>
  );
}

const mostListed = 20;

function textOf(value: unknown): string {
  if (typeof value === 'number') return formatNumber(value, 10);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value))
    return value.slice(0, mostListed).map(textOf).join(', ') + (value.length > mostListed ? ' …' : '');
  return Object.entries(value)
    .map(([name, each]) => `${name} ${textOf(each)}`)
    .join('\n');
}

export function Settings({ job }: { job: Job }): VNode {
  const { inputs, label, ...asked } = job.spec;
  const { options, launches, ...used } = job.settings ?? {};
  const { residuals, objectives, curveErrors, edgePeaks, ...found } = job.report;
  return (
    <section>
      <h2>Settings and report</h2>
      <dl class="settings">
        {Object.entries({ id: job.id, ...asked, ...used, ...found }).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd class="lines">{textOf(value)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
