import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { addonPath, projectRoot } from '../setup/paths.js';
import type { Backend } from '../spec/resources.js';
import type { Addon } from './addon-types.js';

/** Loads an addon. What it throws for one that exists is the loader's own error, such as a missing library's name. */
export function loadAddon(backend: Backend, root = projectRoot): Addon {
  const path = addonPath(root, backend);
  if (!existsSync(path)) throw new Error(`The ${backend} addon is not built: ${path} does not exist.`);
  return createRequire(import.meta.url)(path);
}
