import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Job } from '../../spec/resources.js';
import { Entry, Toggle } from '../parts/controls.js';
import { counted, formatNumber } from '../parts/format.js';
import { fileStem } from '../parts/save.js';
import { type Figure, plain, scatter, type Trace } from '../plots/figure.js';
import { Plot } from '../plots/plot.js';
import { readCurve, unitsOf } from './curves.js';

const mostPoints = 5000;
const mostErrorBars = 1000;
/** With more bands than this, all points get one colour. */
const mostBands = 12;

async function foldedFigure(job: Job, curve: number, period: number, isReversed: boolean): Promise<Figure> {
  const { columns, total } = await readCurve(job, curve, mostPoints);
  const { times = [], values = [], errors, bands } = columns;
  const rows = Array.from(times, (_, row) => row);
  const epoch = Math.min(...times);
  const traceOf = (chosen: number[], name?: string): Trace => {
    const take = (column: ArrayLike<number>): number[] => chosen.map((row) => column[row]);
    const phases = take(times).map((time) => ((time - epoch) / period) % 1);
    const bars = errors && rows.length <= mostErrorBars && { array: take(errors), width: 0, thickness: 0.6 };
    return scatter(phases, take(values), { name, ...(bars && { error_y: { type: 'data', ...bars } }) });
  };
  const codes = [...new Set(bands)].sort((a, b) => a - b);
  const bandTrace = (code: number): Trace =>
    traceOf(
      rows.filter((row) => bands?.[row] === code),
      plain(job.inputs?.bands?.labels?.[code] ?? `band ${code}`),
    );
  const foldedAt = `${formatNumber(period, 9)} ${unitsOf(job).time}`.trim();
  return {
    traces: codes.length > 1 && codes.length <= mostBands ? codes.map(bandTrace) : [traceOf(rows)],
    x: { title: `phase at a period of ${foldedAt}`, extent: [0, 1] },
    y: { title: job.inputs?.values?.columns?.[0] ?? 'value', isReversed },
    note: `Phase 0 is at time ${formatNumber(epoch, 13)}. ${rows.length < total ? `${rows.length} of ${counted(total, 'point')} are drawn.` : ''}`,
  };
}

interface FoldProps {
  job: Job;
  curve: number;
  suffix: string;
  period: number;
  onPeriod: (period: number) => void;
}

/** A curve against its phase. Magnitudes are drawn with the brightest at the top. */
export function Fold({ job, curve, suffix, period, onPeriod }: FoldProps): VNode {
  const [isReversed, setReversed] = useState(/mag/i.test(job.inputs?.values?.columns?.[0] ?? ''));
  const onTyped = (text: string): void => {
    if (Number(text) > 0) onPeriod(Number(text));
  };
  return (
    <>
      <Plot
        key={curve}
        title="Folded curve"
        fileStem={fileStem(job, `folded${suffix}`)}
        inputs={[curve, period, isReversed]}
        load={() => foldedFigure(job, curve, period, isReversed)}
      />
      <div class="controls">
        <Entry label="Fold at the period" value={formatNumber(period, 10)} onChange={onTyped} />
        <button type="button" aria-label="Double the period" onClick={() => onPeriod(period * 2)}>
          × 2
        </button>
        <button type="button" aria-label="Halve the period" onClick={() => onPeriod(period / 2)}>
          ÷ 2
        </button>
        <Toggle label="Magnitudes" value={isReversed} onChange={setReversed} />
      </div>
    </>
  );
}
