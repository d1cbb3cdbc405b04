/** The frame around the pages: the header, the key, and whether the service answers. */
import { useQuery } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Key } from '../spec/resources.js';
import { attach } from './form/attach.js';
import { dropTarget } from './form/chooser.js';
import { operations } from './form/draft.js';
import type { Operation } from './form/schema.js';
import { Batches, BatchView } from './pages/batches.js';
import { JobPage } from './pages/job.js';
import { Jobs, RecentJobs } from './pages/jobs.js';
import { NewJob } from './pages/new-job.js';
import { SignIn, signOut } from './pages/sign-in.js';
import { FleetSummary, Workers } from './pages/workers.js';
import { isRefusal, read } from './service/api.js';
import { keyPath, pollMs, retryFailed, useFleet } from './service/queries.js';
import { go, route } from './service/route.js';

const tabs = { new: 'New job', jobs: 'Jobs', batches: 'Batches', workers: 'Workers' };

function Page(): VNode {
  const { page, id } = route.value;
  if (page === 'jobs') return id ? <JobPage key={id} id={id} /> : <Jobs />;
  if (page === 'batches') return id ? <BatchView key={id} id={id} /> : <Batches />;
  return page === 'workers' ? <Workers /> : <NewJob />;
}

function Outage({ error }: { error: Error }): VNode {
  return (
    <div class="outage" role="alert">
      {error.message.replace(/\.?$/, '.')} Trying again…
    </div>
  );
}

function Workspace(): VNode {
  const { error } = useFleet();
  const isAway = Boolean(error);
  useEffect(() => {
    if (!isAway) void retryFailed();
  }, [isAway]);
  const { page, id } = route.value;
  return (
    <>
      {error && <Outage error={error} />}
      <div class="workspace">
        <main>
          <Page />
        </main>
        {(id || page !== 'jobs') && <RecentJobs shownId={id} />}
      </div>
    </>
  );
}

/** Whose key this is. Nothing else is asked of the service before that and its operations are known. */
async function connect(): Promise<Key | null> {
  operations.value = await read<Operation[]>('console/operations.json');
  return read<Key>(keyPath).catch((error) => (isRefusal(error, 'unauthorized') ? null : Promise.reject(error)));
}

export function App(): VNode {
  const {
    data: key,
    error,
    dataUpdatedAt,
  } = useQuery({
    queryKey: [keyPath],
    queryFn: connect,
    refetchInterval: ({ state }) => (state.error ? pollMs : false),
  });
  const onFiles = (files: File[]): void => {
    if (!key) return;
    attach(files);
    go('new');
  };
  return (
    <div class="app" {...dropTarget(onFiles)}>
      <header>
        <b class="brand">nfft-service</b>
        {key && (
          <nav>
            {Object.entries(tabs).map(([page, caption]) => (
              <a key={page} href={`#${page}`} aria-current={page === route.value.page && 'page'}>
                {caption}
              </a>
            ))}
          </nav>
        )}
        {key && <FleetSummary />}
        <div class="links">
          <a href="docs">API reference</a>
          {key?.required && (
            <span>
              Key of <b>{key.name}</b>{' '}
              <button type="button" class="link" onClick={signOut}>
                Sign out
              </button>
            </span>
          )}
        </div>
      </header>
      {!key && error && <Outage error={error} />}
      {key && <Workspace />}
      {key === null && <SignIn key={dataUpdatedAt} />}
    </div>
  );
}
