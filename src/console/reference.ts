/** RapiDoc resolves a relative server against the origin, which would lose a proxy's path prefix. */
import { find } from './dom.js';

const root = new URL('.', location.href).href.slice(0, -1);
for (const name of ['server-url', 'default-api-server']) find('rapi-doc').setAttribute(name, root);
