/** Requests to the API. Paths are relative, so a proxy may serve it under any prefix. */
import type { Problem } from '../../spec/errors.js';

const keyName = 'nfft-api-key';
/** A service that takes longer than this over a small answer counts as away. */
const answerTimeoutMs = 15_000;

/** The service's own "no". */
export class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export class Unreachable extends Error {
  constructor() {
    super('The service cannot be reached.');
  }
}

export function isRefusal(error: unknown, code: string): error is Refusal {
  return error instanceof Refusal && error.problem.code === code;
}

/** The key lasts as long as the tab. */
export function rememberKey(key: string): void {
  // fetch throws on a header with other characters, and the service could then never ask for the key again.
  sessionStorage.setItem(keyName, key.trim().replace(/[^!-~]/g, '?'));
}

export function forgetKey(): void {
  sessionStorage.removeItem(keyName);
}

export function hasKey(): boolean {
  return sessionStorage.getItem(keyName) !== null;
}

function authorization(): Record<string, string> {
  return hasKey() ? { authorization: `Bearer ${sessionStorage.getItem(keyName)}` } : {};
}

/** An error that is not in our form comes from a proxy. */
function failure(status: number, type: string | null, text: string): Error {
  if (type?.startsWith('application/problem+json')) return new Refusal(JSON.parse(text));
  return status >= 500 ? new Unreachable() : new Error(`A proxy before the service answered with status ${status}.`);
}

function unreachable(): never {
  throw new Unreachable();
}

type Options = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> };

export async function request(path: string, { headers, ...options }: Options = {}): Promise<Response> {
  const response = await fetch(path, { ...options, headers: { ...authorization(), ...headers } }).catch(unreachable);
  if (response.ok) return response;
  throw failure(response.status, response.headers.get('content-type'), await response.text());
}

export async function read<Answer>(path: string, options?: Options): Promise<Answer> {
  return (await request(path, { signal: AbortSignal.timeout(answerTimeoutMs), ...options })).json().catch(unreachable);
}

export interface Watch {
  signal?: AbortSignal;
  /** Gets the share of the body that has been sent, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/** Posts a form or JSON. Unlike fetch, XMLHttpRequest tells how far an upload is. */
export function post<Answer>(
  path: string,
  body: FormData | object,
  { signal, onProgress }: Watch = {},
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const exchange = new XMLHttpRequest();
    exchange.open('POST', path);
    for (const [name, value] of Object.entries(authorization())) exchange.setRequestHeader(name, value);
    exchange.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    exchange.onerror = () => reject(new Unreachable());
    exchange.onabort = () => reject(signal?.reason);
    exchange.onload = () => {
      const { status, responseText } = exchange;
      if (status < 300) resolve(JSON.parse(responseText));
      else reject(failure(status, exchange.getResponseHeader('content-type'), responseText));
    };
    signal?.addEventListener('abort', () => exchange.abort());
    exchange.send(body instanceof FormData ? body : new Blob([JSON.stringify(body)], { type: 'application/json' }));
  });
}

/** A path with those parameters that have a value. */
export function withQuery(path: string, parameters: Record<string, string | number | undefined>): string {
  const entries = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== '');
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries as string[][])}` : path;
}

export function formOf(parts: Record<string, string | Blob>): FormData {
  const form = new FormData();
  for (const [name, part] of Object.entries(parts)) form.append(name, part);
  return form;
}
