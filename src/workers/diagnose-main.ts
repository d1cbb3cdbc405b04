/** Runs `diagnose` in a process of its own, because loading a damaged addon can end the process. */
import type { Backend } from '../spec/resources.js';
import { diagnose } from './diagnose.js';

const [backend, root] = process.argv.slice(2);
process.stdout.write(JSON.stringify(await diagnose(backend as Backend, root)));
