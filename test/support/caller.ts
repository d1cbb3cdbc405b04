import { expect } from 'vitest';
import { decodeNpy } from '../../src/arrays/values.js';

type HeaderMap = Record<string, string>;
export const wait = { prefer: 'wait=150' };

export function formOf(parts: Record<string, Buffer | string>) {
  const form = new FormData();
  for (const [name, value] of Object.entries(parts))
    form.append(name, typeof value === 'string' ? value : new Blob([value]));
  return form;
}

/** Plain HTTP calls, as a user would make them. */
export class Caller {
  readonly url: string;
  readonly headers: HeaderMap;

  constructor(url: string, secret?: string) {
    this.url = url;
    this.headers = secret ? { authorization: `Bearer ${secret}` } : {};
  }

  async call(method: string, path: string, body?: unknown, headers: HeaderMap = {}) {
    const raw = body === undefined || body instanceof FormData || Buffer.isBuffer(body);
    const response = await fetch(this.url + path, {
      method,
      headers: { ...this.headers, ...(!raw && { 'content-type': 'application/json' }), ...headers },
      body: raw ? body : JSON.stringify(body),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = /json/.test(response.headers.get('content-type') ?? '');
    return {
      status: response.status,
      headers: response.headers,
      bytes,
      body: isJson ? JSON.parse(bytes.toString()) : undefined,
    };
  }

  get(path: string, headers?: HeaderMap) {
    return this.call('GET', path, undefined, headers);
  }

  /** Multipart when there are files. */
  submit(spec: object, files?: Record<string, Buffer>, headers?: HeaderMap) {
    return this.call('POST', '/v1/jobs', files ? formOf({ spec: JSON.stringify(spec), ...files }) : spec, headers);
  }

  async accept(spec: object, files?: Record<string, Buffer>) {
    return expectStatus(await this.submit(spec, files), 202).id as string;
  }

  async run(spec: object, files?: Record<string, Buffer>) {
    return expectStatus(await this.submit(spec, files, wait), 200);
  }

  async job(id: string) {
    return expectStatus(await this.get(`/v1/jobs/${id}`), 200);
  }

  async ended(id: string) {
    return expectStatus(await this.get(`/v1/jobs/${id}`, wait), 200);
  }

  cancel(id: string) {
    return this.call('POST', `/v1/jobs/${id}/cancel`);
  }

  async acceptBatch(jobs: object[]) {
    return expectStatus(await this.call('POST', '/v1/batches', { jobs }), 202);
  }

  async endedBatch(id: string) {
    return expectStatus(await this.get(`/v1/batches/${id}?limit=10000`, wait), 200);
  }

  async workers() {
    return expectStatus(await this.get('/v1/workers'), 200).workers;
  }

  /** Stores each file, and returns a spec's `inputs` for them. */
  async store(files: Record<string, Buffer>) {
    const inputs: Record<string, { id: string }> = {};
    for (const [name, file] of Object.entries(files)) {
      inputs[name] = { id: expectStatus(await this.call('POST', '/v1/arrays', file), 201).id };
    }
    return inputs;
  }

  async output(job: { outputs: Record<string, { id: string }> }) {
    expect(job).toMatchObject({ status: 'completed', error: null });
    const answer = await this.get(`/v1/arrays/${Object.values(job.outputs)[0].id}`);
    expectStatus(answer, 200);
    return decodeNpy(answer.bytes);
  }
}

export type Answer = Awaited<ReturnType<Caller['call']>>;

export function expectStatus(answer: Answer, status: number) {
  if (answer.status !== status) expect(answer.status, answer.bytes.toString('utf8', 0, 1000)).toBe(status);
  return answer.body;
}

export function expectProblem(answer: Answer, status: number, code: string, detail: RegExp = /./) {
  expect(expectStatus(answer, status)).toMatchObject({ status, code, detail: expect.stringMatching(detail) });
  expect(answer.headers.get('content-type')).toMatch(/^application\/problem\+json/);
}
