const keyName = 'nfft-api-key';

export class Refusal extends Error {
  status = 0;
}

/** The key lasts as long as the tab. */
export function rememberKey(key: string): void {
  // fetch throws on a header with other characters, and the service could then never ask for the key again.
  sessionStorage.setItem(keyName, key.trim().replace(/[^!-~]/g, '?'));
}

export function hasKey(): boolean {
  return sessionStorage.getItem(keyName) !== null;
}

export async function call(path: string, init: RequestInit = {}): Promise<Response> {
  const key = sessionStorage.getItem(keyName);
  const response = await fetch(path, { ...init, headers: key ? { authorization: `Bearer ${key}` } : {} });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `The service answered ${response.status}` }));
  throw Object.assign(new Refusal(problem.detail), { status: response.status });
}

export async function read<Answer>(path: string, init?: RequestInit): Promise<Answer> {
  return (await call(path, init)).json();
}
