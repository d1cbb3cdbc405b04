/** The script of /docs: a walk-through of our own, above RapiDoc's rendering of the OpenAPI document. */
import type { RapiDocElement } from 'rapidoc';
import { offerKey } from './key.js';
import { forRapiDoc, type OpenApi } from './openapi.js';
import { find } from './page.js';
import { fillIdsOfJob, watchAnswers } from './routes.js';
import { send } from './service.js';
import { offerWalkThrough } from './walk-through.js';

const reference = find<RapiDocElement & { removeAllSecurityKeys(): void }>('rapi-doc');
const openapi: OpenApi = await (await send({ path: '/openapi.json' })).json();

offerWalkThrough(openapi.components.examples, (job) => fillIdsOfJob(reference, job));
watchAnswers(reference);

await reference.loadSpec(forRapiDoc(openapi));
await offerKey((key) => (key ? reference.setApiKey('key', key) : reference.removeAllSecurityKeys()));
