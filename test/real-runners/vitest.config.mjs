import { defineConfig } from "vitest/config";

// Generous limits: tests wait on conditions, so these only bound a failure.
export default defineConfig({
  test: {
    include: ["test/real-runners/*.test.ts"],
    globalSetup: "test/support/temp-folder.ts",
    // Two engines run at once, and would draw over each other's summary.
    reporters: [["verbose", { summary: false }]],
    testTimeout: 150_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});
