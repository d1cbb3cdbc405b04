/** Each caller gets a run of `task` that starts after its call. Callers who arrive during one run share the next. */
export function sharedRuns<Result>(task: () => Promise<Result>): () => Promise<Result> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  const start = (): Promise<Result> => {
    next = undefined;
    const run = task();
    current = run;
    return run;
  };
  return () => {
    next ??= current.then(start, start);
    return next;
  };
}
