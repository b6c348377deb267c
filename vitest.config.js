import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.{js,ts}"],
    // Real agents are installed on demand, by `npm run test:agents`.
    exclude: ["tests/agents/**"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
