/** A periodogram's result: the table of periods, and one curve in full. */
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { PeriodPage } from '../../periods/schema.js';
import type { Job } from '../../spec/resources.js';
import { Index } from '../parts/controls.js';
import { formatNumber } from '../parts/format.js';
import { Alert, Pending } from '../parts/notices.js';
import { Table } from '../parts/table.js';
import { read } from '../service/api.js';
import { useLoaded } from '../service/queries.js';
import { type Findings, readFindings, unitsOf } from './curves.js';
import { Fold } from './fold.js';
import { Periods } from './periods.js';
import { Spectrum } from './spectrum.js';

const mostListedPeaks = 20;

interface Curve extends Findings {
  index: number;
  /** Of one among many. */
  id?: string;
}

async function loadCurve(job: Job, index: number): Promise<Curve> {
  const page = job.inputs?.ids && (await read<PeriodPage>(`v1/jobs/${job.id}/periods?offset=${index}&limit=1`));
  const id = page?.periods[0].id ?? (job.outputs.peaks.shape[0] > 1 ? `curve ${index}` : undefined);
  return { index, id, ...(await readFindings(job, index)) };
}

function Summary({ job, curve }: { job: Job; curve: Curve }): VNode {
  const facts = {
    object: curve.id,
    period: `${formatNumber(curve.period, 9)} ${unitsOf(job).time}`,
    power: formatNumber(curve.power, 4),
    'false-alarm probability': curve.falseAlarm === undefined ? undefined : formatNumber(curve.falseAlarm, 2),
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, text]) =>
          text && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{text}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function CurveView({ job, curve }: { job: Job; curve: Curve }): VNode {
  const [choice, setChoice] = useState<{ of: number; period: number }>();
  const period = choice?.of === curve.index ? choice.period : curve.period;
  const onPeriod = (chosen: number): void => setChoice({ of: curve.index, period: chosen });
  const { curveErrors = [], edgePeaks = [] } = job.report;
  if (Number.isNaN(curve.period)) {
    const cause = curveErrors.find((error) => error.curve === curve.index)?.detail;
    return (
      <Alert>
        There is no period for {curve.id ?? 'this curve'}: {cause ?? 'the output “failures” has the cause.'}
      </Alert>
    );
  }
  const rows = curve.peaks.slice(0, mostListedPeaks).map(({ frequency, power }, rank) => ({
    key: rank,
    isChosen: 1 / frequency === period,
    cells: [
      formatNumber(frequency, 9),
      formatNumber(1 / frequency, 9),
      formatNumber(power, 4),
      <>
        <button
          type="button"
          class="link"
          aria-label={`Fold at peak ${rank + 1}`}
          onClick={() => onPeriod(1 / frequency)}
        >
          Fold
        </button>
        {edgePeaks.some((edge) => edge.curve === curve.index && edge.peak === rank) && (
          <span class="warning"> at the edge of the grid</span>
        )}
      </>,
    ],
  }));
  const shared = { job, curve: curve.index, suffix: curve.id ? `-${curve.id}` : '', onPeriod };
  const units = unitsOf(job);
  return (
    <>
      <Summary job={job} curve={curve} />
      <div class="pair">
        <div>
          <Spectrum {...shared} peaks={curve.peaks} />
        </div>
        <div>
          <Fold {...shared} period={period} />
        </div>
      </div>
      {rows.length > 0 && (
        <>
          <h3>Highest peaks{job.settings?.refine ? '' : ' on the grid'}</h3>
          <Table name="Peaks" heads={[units.frequency, units.period, 'power', '']} rows={rows} />
        </>
      )}
    </>
  );
}

export function PeriodogramView({ job }: { job: Job }): VNode {
  const [index, setIndex] = useState(0);
  const query = useLoaded([job.id, index], () => loadCurve(job, index));
  const section = useRef<HTMLElement>(null);
  const [count] = job.outputs.peaks.shape;
  const show = (chosen: number): void => {
    setIndex(chosen);
    section.current?.querySelector('.facts, .alert')?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <>
      {count > 1 && job.outputs.periods && <Periods job={job} curve={index} onCurve={show} />}
      <section ref={section}>
        <div class="controls">
          <Index label="Curve" count={count} value={index} onChange={setIndex} />
        </div>
        {query.data ? <CurveView job={job} curve={query.data} /> : <Pending query={query} />}
      </section>
    </>
  );
}
