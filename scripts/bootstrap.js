// Gets a fresh clone as far as compiled TypeScript, then hands over to src/setup. It can import nothing but Node.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

process.chdir(`${import.meta.dirname}/..`);

function run(program, ...parameters) {
  const { status, error } = spawnSync(program, parameters, { stdio: ['inherit', 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installIsStale = modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json');
if (installIsStale) run('npm', 'ci', '--include=dev', '--ignore-scripts');
run('npm', 'run', '--silent', 'compile');
run(process.execPath, 'dist/setup/main.js', ...process.argv.slice(2));
