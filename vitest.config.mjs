import { defineConfig } from "vitest/config";

// Generous limits: tests wait on conditions, so these only bound a failure.
const limits = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 30_000, interval: 20 } } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...limits,
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: ["test/real-vendors/**", "test/install/**"],
        },
      },
      {
        test: {
          ...limits,
          name: "install",
          include: ["test/install/**/*.test.ts"],
          testTimeout: 600_000,
          globalSetup: "test/install/pack.ts",
        },
      },
      { test: { ...limits, name: "vendors", include: ["test/real-vendors/**/*.test.ts"] } },
    ],
  },
});
