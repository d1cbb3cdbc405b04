/** Runs `diagnose` in a process of its own, because loading a damaged addon can end the process. */
import type { Backend } from '../setup/paths.ts';
import { diagnose } from './diagnose.ts';

const [backend, root] = process.argv.slice(2);
process.stdout.write(JSON.stringify(await diagnose(backend as Backend, root)));
