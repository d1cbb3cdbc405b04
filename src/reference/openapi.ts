/** The OpenAPI document, as the page reads it and as RapiDoc is to show it. */
import { formatJson } from './page.js';
import { root } from './service.js';

export interface Example {
  summary: string;
  description: string;
  value: unknown;
}

type Bodies = Record<string, { examples?: Record<string, Partial<Example>> }>;

export interface OpenApi {
  paths: Record<string, { post?: { requestBody?: { content: Bodies } } }>;
  components: { examples: Record<string, Example>; schemas: { Job: { properties: { spec: object } }; Input: object } };
}

/** RapiDoc has no field in which to enter a body of these types, and shows an answer of them as text. */
export const fileNames: Record<string, string> = {
  'application/x-npy': 'result.npy',
  'application/x-nfft-call': 'frames.bin',
};

export function forRapiDoc(openapi: OpenApi): object {
  const { paths, components, ...rest } = structuredClone(openapi);
  const examples: Partial<Example>[] = Object.values(components.examples);
  for (const { post } of Object.values(paths)) {
    const bodies = post?.requestBody?.content ?? {};
    for (const type of Object.keys(fileNames)) delete bodies[type];
    examples.push(...Object.values(bodies['application/json']?.examples ?? {}));
  }
  // It would give each number a line of its own, but it shows text as it is.
  for (const example of examples) if (example.value) example.value = formatJson(example.value);
  // It spells out a schema wherever that is used, which for these two would make the page slow and hard to read.
  const { schemas } = components;
  schemas.Job.properties.spec = { type: 'object', description: 'As sent, with each input as an id' };
  schemas.Input = { type: 'object', description: 'A stored array as `{id}`, or values as `{shape, real, imag}`' };
  // It resolves a relative server against the origin, which would lose a proxy's path prefix.
  return { ...rest, paths, components, servers: [{ url: root }] };
}
