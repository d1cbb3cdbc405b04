import type { VNode } from 'preact';
import { counted, formatBytes } from '../parts/format.js';
import { Heading, Pending } from '../parts/notices.js';
import { Table } from '../parts/table.js';
import { useFleet } from '../service/queries.js';

/** In the header. While the service does not answer, what it last said is not shown. */
export function FleetSummary(): VNode | null {
  const { data, error } = useFleet();
  if (error) return <span class="fleet failed">no answer</span>;
  if (!data) return null;
  const { workers, queuedJobs, runningJobs } = data;
  if (workers.length === 0) return <span class="fleet failed">No worker is up</span>;
  return (
    <span class="fleet quiet">
      {counted(workers.length, 'worker')} · {runningJobs} running · {queuedJobs} queued
    </span>
  );
}

export function Workers(): VNode {
  const query = useFleet();
  const workers = query.error ? undefined : query.data?.workers;
  const rows = workers?.map(({ id, host, backend, device, stats, runningJobs }) => ({
    key: id,
    cells: [
      `${device.name} (${backend}, ${device.architecture})`,
      host,
      `${formatBytes(stats.usedBytes)} of ${formatBytes(stats.memoryBytes)}`,
      counted(runningJobs, 'job'),
    ],
  }));
  return (
    <>
      <Heading title="Workers" />
      <section>
        {!rows && (query.error ? <p class="quiet">Nothing is known of them now.</p> : <Pending query={query} />)}
        {rows?.length === 0 && <p>No worker is up. Jobs wait until one is.</p>}
        {rows?.[0] && <Table name="Workers" heads={['device', 'host', 'memory', 'running']} rows={rows} stacks />}
      </section>
    </>
  );
}
