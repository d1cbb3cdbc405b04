import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/install/**', 'test/large/**'],
    globalSetup: ['test/require-backend.ts'],
    // The default spares a core, which on two cores runs the files one by one.
    maxWorkers: availableParallelism(),
    // Tests start real processes and wait on conditions, so these only bound a hang on a busy machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
