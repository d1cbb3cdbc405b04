/** Requests to the service that served this page. */
import type { Problem } from '../spec/errors.js';

/** With a proxy's path prefix, if there is one. */
export const root = new URL('.', location.href).href.slice(0, -1);

/** The console's own item, so that one sign-in serves both pages. */
const keyItem = 'nfft-api-key';

export const storedKey = (): string | null => sessionStorage.getItem(keyItem);

export function storeKey(key: string | null): void {
  if (key === null) sessionStorage.removeItem(keyItem);
  else sessionStorage.setItem(keyItem, key);
}

export interface ServiceRequest {
  path: string;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
}

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, problem: Partial<Problem>) {
    super(problem.code ? `${status} ${problem.code}: ${problem.detail}` : `The service answered with ${status}`);
    this.status = status;
  }
}

export async function send({ path, headers, body }: ServiceRequest, signal?: AbortSignal): Promise<Response> {
  const key = storedKey();
  const response = await fetch(root + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }) },
    body,
    signal,
  }).catch((cause) => {
    throw new Error('The service does not answer. Is it still running?', { cause });
  });
  // A proxy's error is not JSON.
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
  return response;
}

/** The same request for a shell. The key stays off the screen. */
export function asCurl({ path, headers = {}, body }: ServiceRequest): string {
  const quote = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;
  return [
    `curl ${quote(root + path)}`,
    ...(storedKey() ? ['--header "Authorization: Bearer $NFFT_API_KEY"'] : []),
    ...Object.entries(headers).map(([name, value]) => `--header ${quote(`${name}: ${value}`)}`),
    ...(body === undefined ? [] : [`--data ${quote(body.replace(/\n\s*/g, ' '))}`]),
  ].join(' \\\n  ');
}
