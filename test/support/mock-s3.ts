/** A bucket in memory, on loopback, with the habits of servers that are less forgiving than AWS. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export class MockS3 {
  readonly objects = new Map<string, Buffer>();
  /** Those for which requests were signed. */
  readonly regions = new Set<string>();
  /** Keys whose downloads send one byte and then wait. */
  readonly slow = new Set<string>();
  denies: (method: string, key: string) => boolean = () => false;
  readonly #parts: Buffer[] = [];
  readonly #server = createServer((request, response) => void this.#answer(request, response));

  /** Returns the endpoint. */
  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse) {
    const { method = '', headers } = request;
    const { pathname, searchParams: query } = new URL(request.url ?? '', 'http://mock');
    const key = pathname.split('/').slice(2).join('/');
    const body = await buffer(request);
    const fail = (status: number, code: string) =>
      response.writeHead(status).end(`<Error><Code>${code}</Code><Message>The mock says ${code}</Message></Error>`);
    this.regions.add(headers.authorization?.split('/')[2] ?? '');
    if (Object.keys(headers).some((name) => /checksum|trailer/.test(name))) return fail(400, 'InvalidArgument');
    if (this.denies(method, key)) return fail(403, 'AccessDenied');

    if (query.has('list-type')) {
      const keys = [...this.objects.keys()].filter((name) => name.startsWith(query.get('prefix') ?? ''));
      return response.end(`<Result>${keys.map((name) => `<Contents><Key>${name}</Key></Contents>`).join('')}</Result>`);
    }
    if (method === 'POST') {
      if (query.has('uploadId')) this.objects.set(key, Buffer.concat(this.#parts.splice(0)));
      return response.end('<Result><UploadId>1</UploadId></Result>');
    }
    if (method === 'PUT') {
      if (query.has('partNumber')) this.#parts[Number(query.get('partNumber')) - 1] = body;
      else this.objects.set(key, body);
      return response.setHeader('etag', '"1"').end();
    }
    const object = this.objects.get(key);
    if (!object) return fail(404, 'NoSuchKey');
    if (method === 'DELETE') return this.objects.delete(key) && response.writeHead(204).end();
    response.setHeader('content-length', object.length);
    return this.slow.has(key) ? response.write(object.subarray(0, 1)) : response.end(object);
  }
}
