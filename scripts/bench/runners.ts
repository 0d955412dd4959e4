// What a runner adds to its engine. The rows are measured by runners-inside.ts, beside each real engine.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { besideEngine, type EngineName, findObstacle } from "../engines/engines";
import type { Row } from "./bench";

const ENGINES: EngineName[] = ["podman", "ssh", "slurm", "kubernetes"];

export async function runners(): Promise<Row[]> {
  const obstacle = findObstacle(ENGINES);
  if (obstacle) return [{ work: "runners", oma: "not measured", peer: "", result: obstacle }];
  return ENGINES.flatMap((engine) => {
    const [program = "", ...words] = besideEngine(engine);
    const inside = [process.execPath, "--import=tsx", join(__dirname, "runners-inside.ts"), engine];
    return JSON.parse(execFileSync(program, [...words, ...inside], { encoding: "utf8", stdio: ["ignore", "pipe", 2] }));
  });
}
