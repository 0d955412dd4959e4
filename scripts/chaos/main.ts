// npm run chaos: docs/testing.md describes the method.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { join } from "node:path";
import { Command } from "commander";
import { wholeNumber } from "../../lib/cli/options";
import { hasNamespaces, IN_NAMESPACE } from "../namespace";
import { planRound } from "./plan";
import type { Result } from "./round";

const PROGRESS_EVERY = 100;

async function main(): Promise<void> {
  const program = new Command("npm run chaos --")
    .option("--rounds <n>", "how many to play", wholeNumber(1, 1e6), 1000)
    .option("--seed <n>", "the first round's; each next one adds 1", wholeNumber(0, 2 ** 30), randomInt(1e9))
    .option("--jobs <n>", "rounds at a time", wholeNumber(1, 64), 8)
    .parse();
  const { rounds, seed, jobs } = program.opts<{ rounds: number; seed: number; jobs: number }>();
  if (!hasNamespaces) program.error("This needs Linux, unshare, and either root or user namespaces.");

  console.log(`${rounds} rounds from seed ${seed}`);
  const seeds = Array.from({ length: rounds }, (_, index) => seed + index);
  const results: Result[] = [];
  const report = (result: Result): void => {
    results.push(result);
    if (result.violations.length > 0) {
      console.log([`FAILED seed ${result.seed}, kept in ${result.folder}`, ...result.violations].join("\n  "));
    }
    if (results.length % PROGRESS_EVERY === 0) console.log(`${results.length} played`);
  };
  await Promise.all(Array.from({ length: Math.min(jobs, rounds) }, () => playAll(seeds, report)));

  const failed = results.filter(({ violations }) => violations.length > 0).length;
  console.log(describeCounts(results));
  console.log(`${rounds - failed} passed, ${failed} failed`);
  process.exitCode = failed > 0 ? 1 : 0;
}

/** Takes seeds off the shared list until it is empty. */
function playAll(seeds: number[], report: (result: Result) => void): Promise<void> {
  const [program, ...words] = [...IN_NAMESPACE, process.execPath, "--import", "tsx", join(__dirname, "player.ts")];
  // Without a terminal, so that rounds play the same with and without one. The player leaves when this process does.
  const player = spawn(program, words, { detached: true, stdio: ["ignore", "inherit", "inherit", "ipc"] });
  let seed: number | undefined;
  const playNext = (): void => {
    seed = seeds.shift();
    if (seed === undefined) player.disconnect();
    else player.send(planRound(seed));
  };
  player.on("message", (result: Result) => {
    report(result);
    playNext();
  });
  playNext();
  return new Promise((resolve, reject) => {
    player.on("exit", () => (seed === undefined ? resolve() : reject(new Error(`the player of seed ${seed} died`))));
  });
}

function describeCounts(results: Result[]): string {
  const totals = new Map<string, number>();
  for (const [what, times] of results.flatMap(({ counts }) => Object.entries(counts))) {
    totals.set(what, (totals.get(what) ?? 0) + times);
  }
  return [...totals.keys()]
    .sort()
    .map((what) => `${String(totals.get(what)).padStart(7)} ${what}`)
    .join("\n");
}

void main();
