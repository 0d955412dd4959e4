import { defineConfig } from "vitest/config";

// Generous limits: tests wait on conditions, so these only bound a failure.
export default defineConfig({
  test: {
    include: ["test/real-runners/*.test.ts"],
    globalSetup: "test/support/temp-folder.ts",
    reporters: "verbose",
    testTimeout: 150_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});
