/** What the console knows of the service, kept fresh by polling. */
import { QueryCache, QueryClient, type UseQueryResult, useQuery } from '@tanstack/preact-query';
import type { Job, WorkerInfo } from '../../spec/resources.js';
import { isRefusal, read } from './api.js';

export const pollMs = 1000;
export const keyPath = 'v1/key';

export const queries: QueryClient = new QueryClient({
  // A service on this machine is within reach even when the browser is offline.
  defaultOptions: {
    queries: { networkMode: 'always', retry: false, refetchOnWindowFocus: false },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({
    // The key may have been withdrawn since it was checked.
    onError(error, { queryKey: [path] }) {
      if (path !== keyPath && isRefusal(error, 'unauthorized')) void queries.invalidateQueries({ queryKey: [keyPath] });
    },
  }),
});

/** Reads `path` again every second, until it is gone or `isFinal` says that it cannot change any more. */
export function usePolled<Answer>(path: string, isFinal?: (answer: Answer) => boolean): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path],
    queryFn: () => read<Answer>(path),
    refetchInterval: ({ state: { data, error } }) =>
      isRefusal(error, 'not_found') || (data && isFinal?.(data)) ? false : pollMs,
    // Turning a page then leaves its buttons, and the focus, where they are.
    placeholderData: (previous) => previous,
  });
}

/** For what never changes, such as the values of a stored array. */
export function useLoaded<Value>(key: unknown[], load: (signal: AbortSignal) => Promise<Value>): UseQueryResult<Value> {
  return useQuery({
    queryKey: key,
    queryFn: ({ signal }) => load(signal),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    structuralSharing: false,
    placeholderData: (previous) => previous,
  });
}

export function retryFailed(): Promise<void> {
  return queries.refetchQueries({ type: 'active', predicate: ({ state }) => state.status === 'error' });
}

export interface Fleet {
  workers: WorkerInfo[];
  queuedJobs: number;
  runningJobs: number;
}

export const useFleet = (): UseQueryResult<Fleet> => usePolled('v1/workers');

export const isUnfinished = ({ status }: Pick<Job, 'status'>): boolean => status === 'queued' || status === 'running';
