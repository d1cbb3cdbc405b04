import type { VNode } from 'preact';
import type { Batch, BatchPage, BatchSummary } from '../../spec/resources.js';
import { Confirmed } from '../parts/actions.js';
import { counted, formatTime } from '../parts/format.js';
import { focusHeading, Heading, Pending } from '../parts/notices.js';
import { Table, usePages } from '../parts/table.js';
import { request, withQuery } from '../service/api.js';
import { usePolled } from '../service/queries.js';
import { JobTable, pageSize } from './jobs.js';

const titleOf = ({ label, total }: BatchSummary): string => label ?? `A batch of ${counted(total, 'job')}`;
const unfinished = ({ counts }: BatchSummary): number => counts.queued + counts.running;

function Counts({ batch }: { batch: BatchSummary }): VNode {
  return (
    <>
      {Object.entries(batch.counts).map(
        ([status, count]) =>
          count > 0 && (
            <span key={status} class={`status ${status}`}>
              {count} {status}{' '}
            </span>
          ),
      )}
    </>
  );
}

export function Batches(): VNode {
  const { cursor, turner } = usePages();
  const query = usePolled<BatchPage>(withQuery('v1/batches', { limit: pageSize, cursor }));
  const rows = query.data?.batches.map((batch) => ({
    key: batch.id,
    cells: [
      <a key="link" href={`#batches/${batch.id}`}>
        {titleOf(batch)}
      </a>,
      <Counts key="counts" batch={batch} />,
      formatTime(batch.createdAt),
    ],
  }));
  return (
    <>
      <Heading title="Batches" />
      <section>
        {!rows && <Pending query={query} />}
        {rows?.length === 0 && (
          <p class="quiet">There are none. “Run a batch”, under a new job's settings, makes one.</p>
        )}
        {rows?.[0] && <Table name="Batches" heads={['batch', 'jobs', 'sent']} rows={rows} stacks />}
        {turner(query.data?.next)}
      </section>
    </>
  );
}

export function BatchView({ id }: { id: string }): VNode {
  const { cursor, turner } = usePages();
  const path = withQuery(`v1/batches/${id}`, { limit: pageSize, cursor });
  const query = usePolled<Batch>(path, (answer) => unfinished(answer) === 0);
  const batch = query.data;
  const cancel = async (): Promise<void> => {
    await request(`v1/batches/${id}/cancel`, { method: 'POST' });
    await query.refetch();
    focusHeading();
  };
  return (
    <>
      <Heading title={batch ? titleOf(batch) : 'Batch'}>
        {batch && unfinished(batch) > 0 && (
          <Confirmed question="Cancel the jobs that have not ended?" yes="Cancel them" no="Let them run" act={cancel}>
            Cancel batch
          </Confirmed>
        )}
      </Heading>
      {batch ? (
        <section>
          <label class="progress">
            <span role="status">
              <Counts batch={batch} />
            </span>
            <progress value={batch.total - unfinished(batch)} max={batch.total} />
          </label>
          <JobTable jobs={batch.jobs} />
          {turner(batch.next)}
        </section>
      ) : (
        <Pending query={query} />
      )}
    </>
  );
}
