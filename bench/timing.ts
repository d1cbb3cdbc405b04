export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** In ms. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The results of `rounds` calls, after one that warms up. */
export async function inRounds<Result>(rounds: number, measure: () => Promise<Result>): Promise<Result[]> {
  const results = [];
  for (let round = 0; round <= rounds; round++) results.push(await measure());
  return results.slice(1);
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}
