import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { PeriodPage } from '../../periods/schema.js';
import type { Job } from '../../spec/resources.js';
import { Choice } from '../parts/controls.js';
import { counted, formatNumber } from '../parts/format.js';
import { Alert, Pending } from '../parts/notices.js';
import { Table, usePages } from '../parts/table.js';
import { read, withQuery } from '../service/api.js';
import { useLoaded } from '../service/queries.js';
import { unitsOf } from './curves.js';

const pageSize = 10;

/** The table of periods of a job of many curves, from which one is chosen. */
export function Periods({ job, curve, onCurve }: { job: Job; curve: number; onCurve: (curve: number) => void }): VNode {
  const [sort, setSort] = useState<'' | 'power'>('');
  const { cursor = '0', turner, rewind } = usePages();
  const path = withQuery(`v1/jobs/${job.id}/periods`, { offset: cursor, limit: pageSize, sort });
  const query = useLoaded([path], () => read<PeriodPage>(path));
  const next = Number(cursor) + pageSize;
  const rows = query.data?.periods.map((row) => ({
    key: row.curve,
    isChosen: row.curve === curve,
    cells: [
      <button key="show" type="button" class="link" aria-label={`Show ${row.id}`} onClick={() => onCurve(row.curve)}>
        {row.id}
      </button>,
      row.period === null ? <span class="failed">failed</span> : formatNumber(row.period, 9),
      formatNumber(row.power, 4),
      formatNumber(row.falseAlarm, 2),
      row.points,
    ],
  }));
  const { failedCurves = 0 } = job.report;
  const [total] = job.outputs.peaks.shape;
  return (
    <section>
      <div class="spread">
        <h2>Periods of {counted(total, 'curve')}</h2>
        <Choice
          label="Order"
          value={sort}
          options={{ '': 'as in the input', power: 'highest power first' }}
          onChange={(order) => {
            setSort(order);
            rewind();
          }}
        />
      </div>
      {failedCurves > 0 && <Alert>{counted(failedCurves, 'curve')} failed. Choose one to see why.</Alert>}
      {rows ? (
        <Table name="Periods" heads={['id', unitsOf(job).period, 'power', 'false alarm', 'points']} rows={rows} />
      ) : (
        <Pending query={query} />
      )}
      {turner(next < total ? String(next) : null)}
    </section>
  );
}
