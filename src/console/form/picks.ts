/** The API's `pick`, such as `times=mjd,values=mag`, as a list that can be edited. */

/** An empty text does without the input. */
export type Picks = Record<string, string | undefined>;

export function parsePicks(text: string): Picks {
  const entries = text.split(',').filter((entry) => entry.includes('='));
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2).map((side) => side.trim())));
}

export function formatPicks(picks: Picks): string {
  return Object.entries(picks)
    .flatMap(([name, source]) => (source === undefined ? [] : `${name}=${source}`))
    .join();
}
