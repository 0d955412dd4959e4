// npm run test:sanitizers [-- TEST-FILTER...]
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeRequest, encodeStart } from "../../lib/process/protocol";
import { buildCheckout, CHECKOUT, FUZZER, NODE, REPORTS } from "./build";

/** Those that exercise the native code. The others would only be slower under ASan's allocator. */
const TESTS = [
  ...["deleted-state", "disk", "exhaustion", "frozen", "keeper-protocol"].map((name) => `test/faults/${name}`),
  ...["containment", "inheritance", "keeper", "moving-targets", "output", "terminal"].map((name) => `test/run/${name}`),
  ...["test/process", "test/session/cleanup"],
];
const FUZZ_SECONDS = 10;

async function main(filters: string[]): Promise<void> {
  console.log("Compiling with ASan and UBSan");
  await buildCheckout();
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project=main", "--maxWorkers=3"];
  const fuzzingPassed = run(FUZZER, [
    `-max_total_time=${FUZZ_SECONDS}`,
    "-verbosity=0",
    "-print_funcs=0",
    seedCorpus(),
  ]);
  const testsPassed = run(NODE, [...vitest, ...(filters.length > 0 ? filters : TESTS)]);

  // A test may well pass although a keeper died: oma is made to survive that.
  const reports = readdirSync(REPORTS);
  for (const name of reports) console.log(readFileSync(join(REPORTS, name), "utf8"));
  const verdict = (passed: boolean): string => (passed ? "passed" : "FAILED");
  console.log(`tests ${verdict(testsPassed)}, fuzzing ${verdict(fuzzingPassed)}, ${reports.length} sanitizer reports`);
  process.exitCode = testsPassed && fuzzingPassed && reports.length === 0 ? 0 : 1;
}

function run(program: string, words: string[]): boolean {
  return spawnSync(program, words, { cwd: CHECKOUT, stdio: "inherit" }).status === 0;
}

function seedCorpus(): string {
  const folder = join(CHECKOUT, "sanitized/corpus");
  const command = { program: "/bin/sh", argv: ["sh", "-c", ":"], cwd: "/", environment: "A=1\0", marker: "m" };
  const start = encodeStart({
    ...command,
    streams: [{ route: "inherit" }, { route: "log", path: "log" }, { route: "file", path: "out" }],
    maxLogBytes: 4096,
    ignoredSignals: [1],
    spare: ["tmux"],
    deadline: Infinity,
    graceMs: 5000,
  });
  const others = [["deadline", 1.5], ["signal", 10, "all"], ["drop", 1], ["terminate"], ["kill"]].map((fields) =>
    encodeRequest(fields),
  );
  mkdirSync(folder);
  writeFileSync(join(folder, "seed"), Buffer.concat([start, ...others]));
  return folder;
}

void main(process.argv.slice(2));
