// npm run test:git-model: docs/worktrees.md describes the method.
import { randomInt } from "node:crypto";
import { Command } from "commander";
import { wholeNumber } from "../../lib/cli/options";
import { planRound } from "./plan";
import { playRound } from "./round";

async function main(): Promise<void> {
  const { rounds, seed, jobs } = new Command("npm run test:git-model --")
    .option("--rounds <n>", "how many to play", wholeNumber(1, 1e6), 200)
    .option("--seed <n>", "the first round's; each next one adds 1", wholeNumber(0, 2 ** 30), randomInt(1e9))
    .option("--jobs <n>", "rounds at a time", wholeNumber(1, 64), 2)
    .parse()
    .opts<{ rounds: number; seed: number; jobs: number }>();

  console.log(`${rounds} rounds from seed ${seed}`);
  const seeds = Array.from({ length: rounds }, (_, index) => seed + index).values();
  const tally = new Map<string, number>();
  let failed = 0;
  const playRest = async (): Promise<void> => {
    for (const next of seeds) {
      const { violations, happenings, folder } = await playRound(planRound(next));
      for (const what of happenings) tally.set(what, (tally.get(what) ?? 0) + 1);
      if (violations.length === 0) continue;
      failed++;
      console.log([`FAILED seed ${next}; see ${folder}/scripts/transcript`, ...violations].join("\n  "));
    }
  };
  await Promise.all(Array.from({ length: jobs }, playRest));

  for (const what of [...tally.keys()].sort()) console.log(`${String(tally.get(what)).padStart(7)} ${what}`);
  console.log(`${rounds - failed} passed, ${failed} failed`);
  process.exitCode = failed > 0 ? 1 : 0;
}

void main();
