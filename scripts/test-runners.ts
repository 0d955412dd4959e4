// npm run test:runners [-- ENGINE... -t NAME]. Runs test/real-runners, each file beside its real engine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { besideEngine, type EngineName, findObstacle } from "./engines/engines";
import { installVendors } from "./install-vendors";

/** The tests mostly wait, so two lanes fit on two cores. */
const LANES: EngineName[][] = [
  ["kubernetes", "ssh"],
  ["podman", "slurm"],
];
const VITEST = [
  process.execPath,
  "node_modules/vitest/vitest.mjs",
  "run",
  "--config",
  "test/real-runners/vitest.config.mjs",
];

async function main(words: string[]): Promise<number> {
  const named = LANES.flat().filter((engine) => words.includes(engine));
  const engines = named.length > 0 ? named : LANES.flat();
  const obstacle = findObstacle(engines);
  if (obstacle) {
    console.error(obstacle);
    return 1;
  }
  const claude = join(installVendors()[0] ?? "", "claude");
  const forVitest = words.filter((word) => !named.includes(word as EngineName));
  const commandOf = (engine: EngineName): string[] => [
    ...besideEngine(engine, claude),
    ...VITEST,
    `${engine}.test.ts`,
    ...forVitest,
  ];
  const lanes = LANES.map((lane) => lane.filter((engine) => engines.includes(engine)).map(commandOf));
  return (await Promise.all(lanes.map(runInTurn))).every(Boolean) ? 0 : 1;
}

async function runInTurn(commands: string[][]): Promise<boolean> {
  let passed = true;
  for (const [program = "", ...words] of commands) {
    const [code] = await once(spawn(program, words, { stdio: ["ignore", "inherit", "inherit"] }), "exit");
    passed &&= code === 0;
  }
  return passed;
}

void main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
