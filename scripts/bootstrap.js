// Gets a fresh clone as far as compiled TypeScript, then hands over to src/setup. It can import nothing but Node.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';

process.chdir(`${import.meta.dirname}/..`);

function run(program, ...parameters) {
  const { status, error } = spawnSync(program, parameters, { stdio: ['inherit', 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// `prepare` follows an install, except in a global install from a git URL, whose settings must not reach ours.
const isPrepare = process.env.npm_lifecycle_event === 'prepare';
const needsInstall = isPrepare
  ? !existsSync('node_modules/rolldown')
  : modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json');
const here = ['--global=false', '--prefix=.'];
if (needsInstall) run('npm', 'ci', ...here, '--include=dev', '--ignore-scripts');
run('npm', 'run', ...here, '--silent', 'compile');
if (!isPrepare) run(process.execPath, 'dist/setup/main.js', ...process.argv.slice(2));
