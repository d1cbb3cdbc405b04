import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { thisHost } from '../../src/setup/host.js';
import { findCompiler } from '../../src/setup/packages.js';
import { scratchFolder, start } from '../support/processes.js';
import { transform } from '../support/transforms.js';

test('an output whose file cannot be closed fails its job', async () => {
  const library = join(scratchFolder(), 'failing-close.so');
  const source = join(import.meta.dirname, '../support/failing-close.cpp');
  execFileSync(findCompiler(thisHost()), ['-std=c++20', '-shared', '-fPIC', source, '-o', library]);
  const { caller } = await start('serve', { LD_PRELOAD: library });
  const job = await caller.ended(await caller.accept(transform().inline));
  expect(job).toMatchObject({ status: 'failed', error: { code: 'disk_full' }, outputs: {} });
});
