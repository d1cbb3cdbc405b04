/** Takes a call to a worker, and its answer back. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';
import { ConnectionLostError, encodeFrame } from '../../calls/frames.js';
import { type Answer, layOut, type NamedArray } from '../../calls/messages.js';
import { CallError, readReply, type Session } from '../../calls/session.js';
import { codeOf, ServiceError } from '../../spec/errors.js';
import type { Progress } from '../../spec/resources.js';
import { inputsOf, type JobSpec } from '../../spec/spec.js';
import type { Preference } from '../workers/directory.js';
import { fellSilent, type Loan } from '../workers/pool.js';
import { forward } from './forward.js';

/** The next bytes of an answer's values. */
export type NextValues = (bytes: number) => AsyncIterable<Uint8Array>;

export interface Call {
  /** Its inputs name only stored arrays. */
  spec: JobSpec;
  arrays: NamedArray[];
  /** Those in a list can be sent again; those that are still arriving cannot. */
  values: Uint8Array[] | AsyncIterable<Uint8Array>;
  /** How many workers may be lost on it. */
  attempts: number;
  onProgress?: (progress: Progress) => void;
  /** Must read all of the answer's values. */
  deliver: (answer: Answer, next: NextValues) => Promise<void>;
}

const restartPollMs = 100;

/** Workers cache what they derive from stored arrays, and above all from the nodes. */
function preferenceOf(spec: JobSpec): Preference {
  const stored = new Map(inputsOf(spec).flatMap(([name, input]) => ('id' in input ? [[name, input.id]] : [])));
  return { backend: spec.backend, nodes: stored.get('nodes') ?? stored.get([...stored.keys()].sort()[0]) };
}

function errorCodeOf(error: unknown): string | undefined {
  return error instanceof CallError ? error.problem.code : codeOf(error);
}

/** A worker whose device has failed says so itself, before it restarts. */
function isLoss(error: unknown): error is Error {
  return error instanceof ConnectionLostError || errorCodeOf(error) === 'worker_lost';
}

function lostError(cause: Error): Error {
  if (cause instanceof CallError) return cause;
  return new ServiceError('worker_lost', 'The worker died or fell silent during the call; send it again', { cause });
}

/** Asks for the memory that the session has already. */
async function ping(session: Session): Promise<void> {
  session.socket.write(encodeFrame({ reserve: session.inputMemory.bytes }));
  await session.watch(readReply(session.reader));
}

/** Only the waits for the worker count as its silence, and not those for the caller. */
async function* valuesFrom(session: Session, bytes: number): AsyncGenerator<Uint8Array> {
  const pieces = session.reader.pieces(bytes);
  for (let next = await session.watch(pieces.next()); !next.done; next = await session.watch(pieces.next()))
    yield next.value;
}

/** One call, through all its attempts. */
class Relay {
  readonly #reply: FastifyReply;
  readonly #call: Call;
  #loan: Loan | undefined;
  /** False once values have been passed on that cannot be had again. */
  #canRepeat = true;
  /** Whether the session has shown, during this attempt, that the worker had not closed it. */
  #wasAlive = false;

  constructor(reply: FastifyReply, call: Call) {
    this.#reply = reply;
    this.#call = call;
    // Not `request.signal`, which also aborts when a healthy request's body ends.
    reply.raw.once('close', () => this.#loan?.session.close());
  }

  async run(): Promise<void> {
    let lost: Error | undefined;
    for (let attempts = 0; ; ) {
      const loan = await (lost ? this.#borrowAfter(lost) : this.#borrow(true));
      this.#loan = loan;
      try {
        this.#checkCaller();
        await this.#attempt(loan);
        return loan.giveBack();
      } catch (error) {
        if (error instanceof CallError && !isLoss(error)) loan.giveBack();
        else loan.session.close();
        this.#checkCaller();
        if (!isLoss(error)) throw error;
        loan.reportLoss();
        const wasStale = loan.reused && !this.#wasAlive && !(error instanceof CallError) && !fellSilent(loan.session);
        if (!wasStale) attempts++;
        if (!this.#canRepeat || attempts >= this.#call.attempts) throw lostError(error);
        lost = error;
      } finally {
        this.#loan = undefined;
      }
    }
  }

  #checkCaller(): void {
    if (this.#reply.raw.destroyed) throw new ServiceError('canceled', 'The caller hung up');
  }

  #borrow(mayReuse: boolean): Promise<Loan> {
    const { server, request } = this.#reply;
    return server.services.sessions.borrow(request.owner, preferenceOf(this.#call.spec), mayReuse);
  }

  /** A call that the API itself repeats waits one lease for a lone worker to restart, as a job would. */
  async #borrowAfter(lost: Error): Promise<Loan> {
    const { config, services } = this.#reply.server;
    const deadline = performance.now() + (this.#call.attempts > 1 ? config.leaseSeconds * 1000 : 0);
    for (;;) {
      try {
        return await this.#borrow(false);
      } catch (error) {
        if (errorCodeOf(error) !== 'call_refused') throw error;
        if (performance.now() >= deadline || services.closing.aborted) throw lostError(lost);
      }
      await sleep(restartPollMs);
      this.#checkCaller();
    }
  }

  async #attempt({ session, ticket, reused }: Loan): Promise<void> {
    const { spec, arrays, values, onProgress, deliver } = this.#call;
    const { bytes } = layOut(arrays);
    const isHeld = Array.isArray(values);
    this.#wasAlive = false;
    // Values that pass only once must not go into a session that proves to be closed.
    if (reused && !isHeld) await ping(session);
    await session.reserve(bytes);
    this.#canRepeat = isHeld;
    const { socket } = session;
    // Whatever is at hand leaves in one packet with the frame.
    socket.cork();
    process.nextTick(() => socket.uncork());
    socket.write(encodeFrame({ spec, arrays, ticket }));
    await forward(values, socket, (wait) => session.watch(wait));
    const answer = await session.answer((progress) => {
      this.#wasAlive = true;
      onProgress?.(progress);
    });
    try {
      await deliver(answer, (count) => valuesFrom(session, count));
    } catch (error) {
      // Amid the values, only a broken connection can tell the caller.
      if (this.#reply.sent) this.#reply.raw.destroy();
      throw error;
    }
  }
}

/** Settles when the answer has been delivered. A caller who hangs up cancels the call. */
export function relayCall(reply: FastifyReply, call: Call): Promise<void> {
  return new Relay(reply, call).run();
}
