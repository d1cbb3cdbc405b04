import { defineConfig } from 'vitest/config';

// Each of these builds the addon anew, so they are apart from `npm test`.
export default defineConfig({
  test: { include: ['test/install/*.test.ts'], testTimeout: 1_800_000, hookTimeout: 600_000, fileParallelism: false },
});
