/**
 * Shares a device's time evenly between parties: all the jobs together, and each key's calls. This is start-time fair
 * queueing: whoever has had the least goes next, and a party that was away comes back level with the others.
 */

/** A caller's loop leaves the device for a moment between two calls. A job that slipped in each time would starve it. */
const callGapMs = 5;

/** A key's name, or `jobs`, which no name can be. */
export type Party = string;
export const jobs: Party = '';

interface Account {
  usedMs: number;
  /** How long its last work took, and when that ended. */
  lastMs: number;
  leftAt: number;
}

export class DeviceShares {
  readonly #accounts = new Map<Party, Account>();
  /** What the party that started last had had before. */
  #levelMs = 0;

  #used(party: Party): number {
    return Math.max(this.#accounts.get(party)?.usedMs ?? 0, this.#levelMs);
  }

  /**
   * Notes that a party's work starts, and returns what to call with its time once it has ended. Until then it counts as
   * long as the party's last, since another engine may be given out meanwhile.
   */
  start(party: Party): (ms: number) => void {
    const account = this.#accounts.get(party) ?? { usedMs: 0, lastMs: 0, leftAt: Number.NEGATIVE_INFINITY };
    const guessMs = account.lastMs;
    this.#levelMs = this.#used(party);
    this.#accounts.set(party, Object.assign(account, { usedMs: this.#levelMs + guessMs }));
    return (ms) =>
      Object.assign(account, { usedMs: account.usedMs + ms - guessMs, lastMs: ms, leftAt: performance.now() });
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
