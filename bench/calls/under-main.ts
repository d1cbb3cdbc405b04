/** Runs its arguments as a command, for what can only start Node programs. */
import { spawn } from 'node:child_process';

const [program, ...parameters] = process.argv.slice(2);
const child = spawn(program, parameters, { stdio: 'inherit' }).on('exit', (status) => process.exit(status ?? 1));
for (const event of ['SIGTERM', 'disconnect']) process.on(event, () => child.kill());
