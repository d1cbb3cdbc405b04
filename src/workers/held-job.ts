import type { Logger } from 'pino';
import { type Claim, type Outcome, reportProgress, reserveBytes, type Settle } from '../queue/claims.js';
import type { Ledger } from '../queue/ledger.js';
import { ServiceError } from '../spec/errors.js';
import { Attempt } from './attempt.js';
import type { WorkContext } from './computation.js';
import { classify } from './failures.js';
import { logOutcome } from './job-log.js';

const progressEveryMs = 100;

/** What a job needs of the worker that holds it. */
export interface Holder {
  config: { maxJobSeconds: number; maxStoredBytes: number };
  ledger: Ledger;
  context: WorkContext;
  log: Logger;
  /** A job has left the device. Resolves when its outputs may be stored. */
  onComputed(job: HeldJob): Promise<void>;
  outcomeOf(error: unknown, claim: Claim, log: Logger): Promise<Outcome>;
  settle: Settle;
}

/** A job in a worker's hands, from its start until its outcome is recorded. */
export class HeldJob {
  readonly claim: Claim;
  /** Whether it has yet to leave the device. */
  computing = true;
  readonly #holder: Holder;
  readonly #log: Logger;
  readonly #abort = new AbortController();
  #timeLimit: NodeJS.Timeout | undefined;
  #reportedAt = performance.now();

  constructor(claim: Claim, holder: Holder) {
    this.claim = claim;
    this.#holder = holder;
    this.#log = holder.log.child({ jobId: claim.job.id, reqId: claim.job.requestId });
  }

  /** Stops the engine. The job goes back to the queue at no cost in attempts, if it is still this worker's. */
  giveUp(): void {
    this.#abort.abort();
  }

  /** Never rejects. */
  async run(): Promise<void> {
    const { claim } = this;
    const { config, ledger, context } = this.#holder;
    const { signal } = this.#abort;
    const attempt = new Attempt(context, claim);
    const outcome = await attempt
      .run({
        id: claim.job.id,
        signal,
        onOldest: () => (this.#timeLimit ??= setTimeout(() => this.#failOverrun(), config.maxJobSeconds * 1000)),
        onProgress: (done, total) => this.#report(done, total),
        onComputed: () => this.#leaveDevice(),
        reserve: (bytes) => reserveBytes(ledger, claim, bytes, config.maxStoredBytes),
      })
      .catch((error): Outcome | Promise<Outcome> => {
        if (signal.reason instanceof ServiceError) return classify(signal.reason).outcome;
        return signal.aborted ? { kind: 'returned' } : this.#holder.outcomeOf(error, claim, this.#log);
      });
    if (this.computing) void this.#leaveDevice();
    await attempt.close({ keepOutputs: outcome.kind === 'completed' });
    await this.#record(outcome);
  }

  #leaveDevice(): Promise<void> {
    clearTimeout(this.#timeLimit);
    this.computing = false;
    return this.#holder.onComputed(this);
  }

  #report(done: number, total: number): void {
    if (done >= total || performance.now() - this.#reportedAt < progressEveryMs) return;
    this.#reportedAt = performance.now();
    reportProgress(this.#holder.ledger, this.claim, { done, total }).catch(() => {});
  }

  /** The failure is recorded at once, since an engine that hangs would take the process down first. */
  #failOverrun(): void {
    const detail = `The job ran for longer than ${this.#holder.config.maxJobSeconds} s (NFFT_MAX_JOB_SECONDS)`;
    const error = new ServiceError('time_limit_exceeded', detail);
    this.#abort.abort(error);
    void this.#record(classify(error).outcome);
  }

  async #record(outcome: Outcome): Promise<void> {
    try {
      if (await this.#holder.settle({ claim: this.claim, outcome }))
        logOutcome(this.#log, outcome, this.#holder.context.options.MILLI_SEC);
      else this.#log.info('job dropped: it had already ended, or gone to another worker');
    } catch (error) {
      this.#log.error({ err: error }, 'job not recorded: it stalls when its lock runs out');
    }
  }
}
