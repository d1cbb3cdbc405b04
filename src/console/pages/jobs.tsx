/** Lists of jobs. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatShape } from '../../spec/dtype.js';
import type { DeletedJob, Job, JobPage } from '../../spec/resources.js';
import { Choice } from '../parts/controls.js';
import { formatMs, formatTime, titleOf } from '../parts/format.js';
import { Heading, Pending, Status } from '../parts/notices.js';
import { type Row, Table, usePages } from '../parts/table.js';
import { withQuery } from '../service/api.js';
import { usePolled } from '../service/queries.js';

export const pageSize = 25;
const recentCount = 12;
const statuses = ['queued', 'running', 'completed', 'failed', 'canceled'];

/** Each file once, with the inputs that came from it. */
function describeInputs({ inputs = {} }: Job): string[] {
  const byFile = new Map<string | undefined, string[]>();
  for (const [input, { name, shape }] of Object.entries(inputs)) {
    byFile.set(name, [...(byFile.get(name) ?? []), `${input} ${formatShape(shape)}`]);
  }
  return [...byFile].map(([name, arrays]) => [name, arrays.join(', ')].filter(Boolean).join(': '));
}

function rowOf(job: Job | DeletedJob): Row {
  const status = <Status status={job.status} />;
  if (job.status === 'deleted') return { key: job.id, cells: ['', '', status, '', '', ''] };
  const { id, spec, createdAt, timings } = job;
  const link = <a href={`#jobs/${id}`}>{titleOf(job)}</a>;
  const inputs = <small class="lines">{describeInputs(job).join('\n')}</small>;
  const total = timings.total !== undefined && formatMs(timings.total);
  return { key: id, cells: [link, spec.operation, status, inputs, formatTime(createdAt), total] };
}

export function JobTable({ jobs }: { jobs: (Job | DeletedJob)[] }): VNode {
  if (jobs.length === 0) return <p class="quiet">There are none.</p>;
  return (
    <Table name="Jobs" heads={['job', 'operation', 'status', 'inputs', 'sent', 'took']} rows={jobs.map(rowOf)} stacks />
  );
}

export function Jobs(): VNode {
  const [status, setStatus] = useState('');
  const { cursor, turner, rewind } = usePages();
  const query = usePolled<JobPage>(withQuery('v1/jobs', { limit: pageSize, status, cursor }));
  return (
    <>
      <Heading title="Jobs">
        <Choice
          label="Status"
          value={status}
          options={{ '': 'any', ...Object.fromEntries(statuses.map((each) => [each, each])) }}
          onChange={(chosen) => {
            setStatus(chosen);
            rewind();
          }}
        />
      </Heading>
      <section>
        {query.data ? <JobTable jobs={query.data.jobs} /> : <Pending query={query} />}
        {turner(query.data?.next)}
      </section>
    </>
  );
}

/** Beside every page, on a wide screen. */
export function RecentJobs({ shownId }: { shownId: string | undefined }): VNode {
  const { data } = usePolled<JobPage>(`v1/jobs?limit=${recentCount}`);
  return (
    <aside aria-label="Recent jobs">
      <h2>Recent jobs</h2>
      {data?.jobs.length === 0 && <p class="quiet">None yet.</p>}
      {data?.jobs.map((job) => (
        <a key={job.id} href={`#jobs/${job.id}`} aria-current={job.id === shownId}>
          <span class="title">{titleOf(job)}</span>
          <small>
            <Status status={job.status} /> {job.spec.operation} · {formatTime(job.createdAt)}
          </small>
        </a>
      ))}
    </aside>
  );
}
