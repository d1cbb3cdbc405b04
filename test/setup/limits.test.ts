import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addonPath, projectRoot } from '../../src/setup/paths.js';
import { canMount, withMount } from '../support/mounts.js';
import { scratchFolder } from '../support/processes.js';

/** The CPU as a process sees it whose /sys/fs/cgroup holds only these files. */
function deviceUnder(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `${text}\n`);
  }
  const script = 'JSON.stringify(require(process.argv[1]).devices()[0])';
  const [program, ...rest] = [...withMount('--rbind', folder, '/sys/fs/cgroup'), process.execPath, '--print', script];
  return JSON.parse(execFileSync(program, [...rest, addonPath(projectRoot, 'cpu')], { encoding: 'utf8' }));
}

const groups = readFileSync('/proc/self/cgroup', 'utf8');

describe.skipIf(!canMount)("a container's limits bound the CPU worker", () => {
  test.skipIf(!/^0::/m.test(groups))('under version 2', () => {
    const limited = deviceUnder({ 'cpu.max': '50000 100000', 'memory.max': '300000000' });
    expect(limited).toMatchObject({ processors: 1, memoryBytes: 3e8 });
    const free = deviceUnder({ 'cpu.max': 'max 100000', 'memory.max': 'max' });
    expect(free).toMatchObject({ processors: deviceUnder({}).processors, memoryBytes: totalmem() });
  });

  test.skipIf(!/^\d+:memory:/m.test(groups))('under version 1', () => {
    const quota = (text: string) => ({ 'cpu/cpu.cfs_quota_us': text, 'cpu/cpu.cfs_period_us': '100000' });
    const limited = deviceUnder({ ...quota('100000'), 'memory/memory.limit_in_bytes': '300000000' });
    expect(limited).toMatchObject({ processors: 1, memoryBytes: 3e8 });
    expect(deviceUnder(quota('-1')).processors).toBe(deviceUnder({}).processors);
  });
});
