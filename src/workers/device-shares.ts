/**
 * Shares a device's time evenly between parties: all the jobs together, and each key's calls. This is start-time fair
 * queueing: whoever has had the least goes next, and a party that was away comes back level with the others.
 */

/** A caller's loop leaves the device for a moment between two calls. A job that slipped in each time would starve it. */
const callGapMs = 5;

/** A key's name, or `jobs`, which no name can be. */
export type Party = string;
export const jobs: Party = '';

export class DeviceShares {
  readonly #accounts = new Map<Party, { usedMs: number; leftAt: number }>();
  /** What the party that ran last had had before. */
  #levelMs = 0;

  #used(party: Party): number {
    return Math.max(this.#accounts.get(party)?.usedMs ?? 0, this.#levelMs);
  }

  /** Notes that a party has left the device after `ms`. */
  charge(party: Party, ms: number): void {
    this.#levelMs = this.#used(party);
    this.#accounts.set(party, { usedMs: this.#levelMs + ms, leftAt: performance.now() });
  }

  /** The first of those whose party has had the least. */
  choose<Waiter extends { party: Party }>(waiters: Waiter[]): Waiter {
    return waiters.reduce((best, waiter) => (this.#used(waiter.party) < this.#used(best.party) ? waiter : best));
  }

  /** For how long a job should leave the device to callers who have had less, and are on it or have just been. */
  jobDelayMs(running: Party[]): number {
    const isBehind = (party: Party): boolean => this.#used(party) < this.#used(jobs);
    if (running.some(isBehind)) return callGapMs;
    const behind = [...this.#accounts].filter(([party]) => isBehind(party));
    return Math.max(0, ...behind.map(([, { leftAt }]) => leftAt + callGapMs - performance.now()));
  }
}
