import type { VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { describeReading } from '../../periods/reading.js';
import type { Job } from '../../spec/resources.js';
import { startFrom } from '../form/draft.js';
import { Action, Confirmed } from '../parts/actions.js';
import { formatTime, titleOf } from '../parts/format.js';
import { Alert, focusHeading, Heading, Pending, Status } from '../parts/notices.js';
import { Inputs, Outputs } from '../results/arrays.js';
import { Convergence } from '../results/convergence.js';
import { OutputView } from '../results/output.js';
import { PeriodogramView } from '../results/periodogram.js';
import { Cautions, Settings, Timings } from '../results/record.js';
import { isRefusal, read, request } from '../service/api.js';
import { isUnfinished, queries, usePolled } from '../service/queries.js';
import { go } from '../service/route.js';

function JobActions({ job }: { job: Job }): VNode {
  const path = `v1/jobs/${job.id}`;
  const runAgain = (): void => {
    startFrom(job);
    go('new');
  };
  const cancel = async (): Promise<void> => {
    const canceled = await read<Job>(`${path}/cancel`, { method: 'POST' });
    focusHeading();
    queries.setQueryData([path], canceled);
  };
  const remove = async (): Promise<void> => {
    await request(path, { method: 'DELETE' });
    go(job.batchId ? `batches/${job.batchId}` : 'jobs');
  };
  return (
    <div class="row">
      {isUnfinished(job) && <Action act={cancel}>Cancel job</Action>}
      <button type="button" onClick={runAgain}>
        Run again with changes
      </button>
      <Confirmed question={`Delete “${titleOf(job)}” and its results?`} yes="Delete" no="Keep" act={remove}>
        Delete job
      </Confirmed>
    </div>
  );
}

function Result({ job }: { job: Job }): VNode | null {
  const [fault] = useErrorBoundary();
  if (fault) return <Alert>This result cannot be drawn: {String(fault)}</Alert>;
  if (job.error) return <Alert>{job.error.detail}</Alert>;
  if (isUnfinished(job)) {
    const { done, total } = job.progress ?? {};
    return (
      <label class="progress">
        {job.status === 'queued' ? 'Waiting for a worker' : 'Running'}
        {total ? <progress key="known" value={done} max={total} /> : <progress />}
      </label>
    );
  }
  if (job.status !== 'completed') return null;
  return (
    <>
      <Cautions job={job} />
      {job.outputs.peaks ? <PeriodogramView job={job} /> : <OutputView job={job} />}
      <Convergence job={job} />
      <Outputs job={job} />
    </>
  );
}

export function JobPage({ id }: { id: string }): VNode {
  const query = usePolled<Job>(`v1/jobs/${id}`, (answer) => !isUnfinished(answer));
  const job = isRefusal(query.error, 'not_found') ? undefined : query.data;
  if (!job) {
    return (
      <>
        <Heading title="Job" />
        <Pending query={query} />
      </>
    );
  }
  return (
    <>
      <Heading title={titleOf(job)}>
        <JobActions job={job} />
      </Heading>
      <p class="byline">
        <span role="status">
          <Status status={job.status} />
        </span>{' '}
        {[job.spec.operation, formatTime(job.createdAt), job.device?.name].filter(Boolean).join(' · ')}{' '}
        {job.batchId && <a href={`#batches/${job.batchId}`}>Its batch</a>}
      </p>
      {describeReading(job).length > 0 && <p class="quiet">{describeReading(job).join(' · ')}</p>}
      <Result job={job} />
      <Inputs job={job} />
      <Timings job={job} />
      <Settings job={job} />
    </>
  );
}
