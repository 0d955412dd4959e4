// npm run bench [-- GROUP...]. Linux only. docs/performance.md describes the method.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { findOnPath } from "../tools";
import { Bench, benchmarkNode, installPeers, type Row } from "./bench";
import { flood, idle } from "./footprint";
import { hook } from "./hook";
import { landing } from "./landing";
import { agents, library, manyTasks, startUp } from "./overhead";
import { runners } from "./runners";
import { scaling } from "./scaling";
import { stopping } from "./stopping";
import { timeout } from "./timeout";

const GROUPS: Record<string, (bench: Bench) => Promise<Row[]>> = {
  run: startUp,
  timeout,
  tasks: manyTasks,
  library,
  agents,
  hook,
  stop: stopping,
  idle,
  flood,
  scaling,
  landing,
  runners,
};

async function main(names: string[]): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(GROUPS, name));
  if (unknown) throw new Error(`no group "${unknown}"; there are ${Object.keys(GROUPS).join(", ")}`);
  const missing = ["parallel", "ps", "unshare"].filter((program) => !findOnPath(program));
  if (missing.length > 0) throw new Error(`needs ${missing.join(" and ")} (Debian: parallel, procps, util-linux)`);
  installPeers();
  const version = execFileSync(benchmarkNode(), ["--version"], { encoding: "utf8" }).trim();

  console.log(
    `${cpus().length} cores of ${cpus()[0]?.model}, Node ${version}\n\n| Work | oma | Beside it | Result | Goal |\n|---|---|---|---|---|`,
  );
  for (const [, measure] of Object.entries(GROUPS).filter(([name]) => names.length === 0 || names.includes(name))) {
    const bench = new Bench();
    try {
      for (const { work, oma, peer, result, goal } of await measure(bench)) {
        const verdict = goal ? `${goal.text}: ${goal.met ? "met" : "**missed**"}` : "";
        console.log(`| ${[work, oma, peer, result, verdict].join(" | ")} |`);
      }
    } finally {
      bench.remove();
    }
  }
}

void main(process.argv.slice(2));
