import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';

/** A wrapper that runs a command after `mount` with these arguments, which only that command sees. */
export function withMount(...mount: string[]) {
  const words = mount.map((_, index) => `"$${index + 1}"`).join(' ');
  return ['unshare', '-Urm', 'sh', '-c', `mount ${words} && shift ${mount.length} && exec "$@"`, 'sh', ...mount];
}

/** A wrapper that gives a command the mounts of a process that was started `withMount`. */
export function withMountsOf(pid: number | undefined) {
  return ['nsenter', '--target', `${pid}`, '--user', '--mount', '--preserve-credentials'];
}

const [probe, ...probeArguments] = [...withMount('-t', 'tmpfs', 'none', tmpdir()), 'true'];
export const canMount = spawnSync(probe, probeArguments).status === 0;
