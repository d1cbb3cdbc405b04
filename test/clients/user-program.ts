import { join } from 'node:path';
import { projectRoot } from '../../src/setup/paths.js';
import { Program, type Settings } from '../support/processes.js';

/** Runs a user's program, which has a `client`. */
export function userProgram(script: string, settings: Settings, node = process.execPath, root = projectRoot) {
  const opening = `import { Client } from ${JSON.stringify(join(root, 'dist/client/index.js'))};
    const client = new Client();`;
  return new Program([node, '--expose-gc', '--input-type=module', '--eval', opening + script], settings);
}
