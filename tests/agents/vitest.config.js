import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/agents/**/*.test.js"],
    globalSetup: "tests/agents/harness/install.js",
    // An agent takes hundreds of megabytes, and seconds of a core to start.
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 60_000,
  },
});
