import DataLoader from 'dataloader';

/** Turns the calls of one turn of the event loop into one call of `handle`, which answers them in order. */
export function gathered<Item, Result>(
  handle: (items: readonly Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  const loader = new DataLoader(handle, { cache: false, batchScheduleFn: (dispatch) => setImmediate(dispatch) });
  return (item) => loader.load(item);
}
