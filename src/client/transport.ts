/** HTTP: bodies that stream, and retries. It uses node:http, since fetch copies what it sends and receives. */
import { randomBytes, randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionLostError } from '../calls/frames.js';
import { pour } from '../runtime/lend.js';
import { isLoopback } from '../runtime/loopback.js';
import { bytesPart, type Part } from './arrays.js';
import { ApiError, UnreachableError } from './errors.js';

/** How far a stage is: in bytes, in a job's own steps, or in a batch's jobs. `total` is 0 while unknown. */
export interface ClientProgress {
  stage: 'upload' | 'queued' | 'running' | 'download';
  done: number;
  total: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: ClientProgress) => void;
}

export interface Body {
  type: string;
  parts: Part[];
}

interface Exchange extends CallOptions {
  body?: Body;
  query?: Record<string, string | number | undefined>;
  waitSeconds?: number;
  /** It leaves nothing on the server, so an abort need not wait for its answer. */
  fleeting?: boolean;
}

/** Takes a download's bytes. After a broken connection, `at` may go back to 0. */
export type Sink = (piece: Buffer, at: number, size: number) => void;

/** The server may be silent while it syncs a large upload to disk, or for as long as it was asked to wait. */
const silenceMs = 600_000;
const answerGraceMs = 10_000;
const connectMs = 10_000;
export const passingCodes = ['rate_limited', 'queue_quota', 'queue_unavailable', 'store_unavailable', 'not_ready'];
const proxyStatuses = [429, 502, 503, 504];

const agentOptions = { keepAlive: true, timeout: 5000 };
const directAgents = { plain: new http.Agent(agentOptions), secure: new https.Agent(agentOptions) };

/**
 * Node's global agents may follow a proxy from the environment. It would read the key of a plain request, and it has
 * another loopback than ours. So only TLS to another machine, which a proxy merely tunnels, may use one.
 */
function agentFor({ protocol, hostname }: URL): http.Agent {
  if (protocol === 'http:') return directAgents.plain;
  return isLoopback(hostname) ? directAgents.secure : https.globalAgent;
}

const textPart = (text: string): Part => bytesPart(Buffer.from(text));

/** JSON would turn NaN into null, and so hide it. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, (_key, item) =>
    typeof item === 'number' && !Number.isFinite(item) ? String(item) : item,
  );
}

const encode = (value: unknown): Part => textPart(jsonText(value));

export function jsonBody(value: unknown): Body {
  return { type: 'application/json', parts: [encode(value)] };
}

/** RFC 8187's encoding, so that no character of a file's name can end the header. */
function dispositionOf(field: string, { name }: Part): string {
  const encoded = Buffer.from(name ?? '')
    .toString('hex')
    .replace(/../g, '%$&');
  return `form-data; name="${encodeURIComponent(field)}"${encoded && `; filename*=UTF-8''${encoded}`}`;
}

export function formBody(spec: unknown, files: Record<string, Part>): Body {
  // The longer the boundary, the further the server's search for it can skip.
  const boundary = randomBytes(34).toString('hex');
  const parts = Object.entries({ spec: encode(spec), ...files }).flatMap(([name, part]) => [
    textPart(`\r\n--${boundary}\r\nContent-Disposition: ${dispositionOf(name, part)}\r\n\r\n`),
    part,
  ]);
  return { type: `multipart/form-data; boundary=${boundary}`, parts: [...parts, textPart(`\r\n--${boundary}--\r\n`)] };
}

/** A submission that was sent whole gets a moment to be answered, since only its id can cancel it. */
function stopOnAbort(request: ClientRequest, { signal, fleeting }: Exchange): void {
  if (!signal) return;
  const listener = addAbortListener(signal, () => {
    const mayBeAccepted = request.method === 'POST' && request.writableEnded && !fleeting;
    const timer = setTimeout(() => request.destroy(new Error('aborted')), mayBeAccepted ? answerGraceMs : 0);
    request.once('close', () => clearTimeout(timer));
  });
  request.once('close', () => listener[Symbol.dispose]());
}

class TryAgain {
  readonly error: Error;
  readonly ms: number;

  constructor(error: Error, ms = 0) {
    this.error = error;
    this.ms = ms;
  }
}

export class Transport {
  readonly #url: string;
  readonly #headers: OutgoingHttpHeaders;
  readonly #retryMs: number;
  #hasAnswered = false;

  constructor(url: string, key: string | undefined, retrySeconds: number) {
    if (!/^https?:\/\//.test(url))
      throw new TypeError(`expected a URL that starts with http:// or https://, got "${url}"`);
    this.#url = url.replace(/\/+$/, '');
    this.#headers = key ? { authorization: `Bearer ${key.trim()}` } : {};
    this.#retryMs = retrySeconds * 1000;
  }

  async json<Answer>(method: string, path: string, call: Exchange = {}): Promise<Answer> {
    const bytes = await this.bytes(method, path, 'application/json', call);
    return bytes.length === 0 ? (undefined as Answer) : JSON.parse(bytes.toString());
  }

  /** Every try carries the same idempotency key, so no job is made twice. */
  bytes(method: string, path: string, type: string, call: Exchange = {}): Promise<Buffer> {
    const headers = {
      accept: type,
      ...(call.waitSeconds && { prefer: `wait=${call.waitSeconds}` }),
      ...(call.body && path !== '/v1/arrays' && { 'idempotency-key': randomUUID() }),
    };
    return this.#retry(call.signal, async () => {
      const response = await this.#send(method, path, headers, call);
      return buffer(response).catch((cause) => Promise.reject(this.#broken(cause)));
    });
  }

  /** Hands a long answer to `use` as it arrives, and from its start again if the connection breaks. */
  stream(
    path: string,
    type: string,
    call: Exchange,
    use: (pieces: AsyncIterable<Buffer>) => Promise<void>,
  ): Promise<void> {
    return this.#retry(call.signal, async () =>
      use(this.#piecesOf(await this.#send('GET', path, { accept: type }, call))),
    );
  }

  async *#piecesOf(response: IncomingMessage): AsyncIterable<Buffer> {
    try {
      yield* response;
    } catch (cause) {
      throw this.#broken(cause as Error);
    }
  }

  /** Whether anything has ever answered at the URL. */
  get hasAnswered(): boolean {
    return this.#hasAnswered;
  }

  /** Posts once, with no retry. A connection that breaks is a `ConnectionLostError`. */
  async post(path: string, body: Body, type: string, options: CallOptions = {}): Promise<IncomingMessage> {
    try {
      return await this.#send('POST', path, { accept: type }, { ...options, body, fleeting: true });
    } catch (failure) {
      if (!(failure instanceof TryAgain)) throw failure;
      const { error } = failure;
      throw error instanceof ApiError ? error : new ConnectionLostError(error.message);
    }
  }

  /** Goes on from where a broken connection left off. */
  download(id: string, sink: Sink, { signal, onProgress }: CallOptions = {}): Promise<void> {
    let [done, total] = [0, 0];
    return this.#retry(signal, async () => {
      const headers = { accept: 'application/x-npy', ...(done > 0 && done < total && { range: `bytes=${done}-` }) };
      const response = await this.#send('GET', `/v1/arrays/${encodeURIComponent(id)}`, headers, { signal });
      if (response.statusCode !== 206) [done, total] = [0, Number(response.headers['content-length'] ?? 0)];
      await new Promise((resolve, reject) => {
        response.on('end', resolve).on('error', (cause) => reject(this.#broken(cause)));
        response.on('data', (piece: Buffer) => {
          try {
            sink(piece, done, total);
            done += piece.length;
            onProgress?.({ stage: 'download', done, total });
          } catch (error) {
            reject(error);
            response.destroy();
          }
        });
      });
    });
  }

  #broken(cause: Error, connected = true): TryAgain | Error {
    const reason = cause.message || (cause as NodeJS.ErrnoException).code;
    const error = new UnreachableError(
      `No answer from ${this.#url}: ${reason}. Check NFFT_URL, and that it is running.`,
    );
    // A service that was never there is a wrong address more often than a restart.
    return connected || this.#hasAnswered ? new TryAgain(error) : error;
  }

  /** Resolves once the answer's headers have come, and are those of a success. */
  async #send(method: string, path: string, own: { accept: string }, call: Exchange): Promise<IncomingMessage> {
    const { body, query = {}, signal, onProgress } = call;
    signal?.throwIfAborted();
    const url = new URL(this.#url + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const total = body?.parts.reduce((sum, { size }) => sum + size, 0) ?? 0;
    const headers = { ...this.#headers, ...own, ...(body && { 'content-type': body.type, 'content-length': total }) };

    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const secure = url.protocol === 'https:';
      const request = (secure ? https : http).request(
        url,
        { method, headers, agent: agentFor(url), timeout: connectMs },
        resolve,
      );
      stopOnAbort(request, call);
      let connected = false;
      request.once('socket', (socket) => {
        if (socket.connecting) socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true));
        else connected = true;
      });
      request.setTimeout(silenceMs, () => request.destroy(new Error('timed out')));
      request.on('error', (cause) => reject(this.#broken(cause, connected)));
      async function* pieces(): AsyncIterable<Uint8Array> {
        let done = 0;
        for (const part of body?.parts ?? []) {
          for await (const piece of part.read()) {
            yield piece;
            done += piece.length;
            onProgress?.({ stage: 'upload', done, total });
          }
        }
      }
      if (!body) return void request.end();
      pour(pieces(), request).catch((error) => {
        // A file that cannot be read is no fault of the connection, and no retry would help.
        reject(error);
        request.destroy();
      });
    });
    this.#hasAnswered = true;
    await this.#check(response, own.accept);
    return response;
  }

  async #check(response: IncomingMessage, expectedType: string): Promise<void> {
    const { statusCode: status = 0, headers } = response;
    const type = headers['content-type'] ?? '';
    if (status === 204 || (status < 300 && type.startsWith(expectedType))) return;
    const text = (await buffer(response).catch((cause) => Promise.reject(this.#broken(cause)))).toString();
    const problem = type.startsWith('application/problem+json') ? JSON.parse(text) : undefined;
    const error = problem
      ? new ApiError(problem)
      : new UnreachableError(`${this.#url} answered ${status} ${response.statusMessage}, and not as nfft-service`);
    const passing = problem ? passingCodes.includes(problem.code) && !problem.jobId : proxyStatuses.includes(status);
    throw passing ? new TryAgain(error, 1000 * (Number(headers['retry-after']) || 0)) : error;
  }

  async #retry<Value>(signal: AbortSignal | undefined, attempt: () => Promise<Value>): Promise<Value> {
    for (let [pauseMs, waitedMs] = [50, 0]; ; pauseMs = Math.min(2 * pauseMs, 5000)) {
      try {
        return await attempt();
      } catch (failure) {
        signal?.throwIfAborted();
        if (!(failure instanceof TryAgain)) throw failure;
        const ms = Math.max(failure.ms, (pauseMs * (1 + Math.random())) / 2);
        waitedMs += ms;
        if (waitedMs > this.#retryMs) throw failure.error;
        await sleep(ms, undefined, { signal });
      }
    }
  }
}
