import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/large/*.test.ts'], globalSetup: ['test/require-backend.ts'], testTimeout: 1_800_000 },
});
