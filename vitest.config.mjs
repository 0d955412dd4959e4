import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { testFilesFor } from "./test/support/selection.mjs";

// Generous limits: tests wait on conditions, so these only bound a failure.
const limits = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 30_000, interval: 20 } } };

// A test mostly waits for real processes and their timers. vitest's default is one worker on two cores.
const WORKERS_PER_CORE = 3;
const MOST_WORKERS = 16;

export default defineConfig({
  test: {
    globalSetup: "test/support/temp-folder.ts",
    projects: [
      {
        test: {
          ...limits,
          name: "main",
          include: testFilesFor(process.platform),
          maxWorkers: Math.min(availableParallelism() * WORKERS_PER_CORE, MOST_WORKERS),
          // A new worker for each file would cost a tenth of the suite's CPU time. A test undoes what it changes.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
        },
      },
      {
        test: {
          ...limits,
          name: "install",
          include: ["test/install/**/*.test.ts"],
          testTimeout: 600_000,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          globalSetup: "test/install/pack.ts",
        },
      },
      {
        test: {
          ...limits,
          name: "vendors",
          sequence: { groupOrder: 2 },
          include: ["test/real-vendors/**/*.test.ts"],
          // A CLI takes seconds to start, and a poll that starts `oma status` would compete with it.
          expect: { poll: { timeout: 120_000, interval: 200 } },
        },
      },
    ],
  },
});
