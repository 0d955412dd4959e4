// From the deadline until the last process of a tree is gone.
import { once } from "node:events";
import { createReadStream, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Bench, fasterThan, medians, ms, type Row, withinFactor } from "./bench";

/** Every process of the tree, and no other, holds this pipe, so its end of input is the moment that counts. */
const PIPE = "held";

function peerScript(kill: string): string {
  return `const [deadline, ...command] = process.argv.slice(2);
    const treeKill = require("tree-kill");
    const { pid } = require("node:child_process").spawn(command[0], command.slice(1), { detached: true, stdio: "ignore" });
    setTimeout(() => ${kill}, Date.parse(deadline) - Date.now());`;
}

export async function stopping(bench: Bench): Promise<Row[]> {
  bench.run(["mkfifo", PIPE]);
  const oma = [...bench.oma, "run", "--deadline"];
  const group = [bench.node, bench.write("group.cjs", peerScript('process.kill(-pid, "SIGTERM")'))];
  const treeKill = [bench.node, bench.write("tree-kill.cjs", peerScript("treeKill(pid)"))];
  const stopOf = (wrapper: string[], size: number) => (): Promise<number> => timeStop(bench, wrapper, size);
  const one = await medians(7, { oma: stopOf(oma, 1), group: stopOf(group, 1), treeKill: stopOf(treeKill, 1) });
  const many = await medians(5, { oma: stopOf(oma, 1000), group: stopOf(group, 1000) });
  // Once only: it runs ps for each process, which takes about a minute.
  const manyByTreeKill = await timeStop(bench, treeKill, 1000);
  const lag = one.oma - one.group;
  return [
    {
      work: "deadline to empty tree, 1 process",
      oma: ms(one.oma),
      peer: `process-group kill: ${ms(one.group)}`,
      result: `${lag < 0 ? "-" : "+"}${ms(Math.abs(lag))}`,
      goal: { text: "within 10 ms", met: lag <= 10 },
    },
    fasterThan("the same", one.oma, "tree-kill", one.treeKill),
    withinFactor("deadline to empty tree, 1,000 processes", many.oma, "process-group kill", many.group, 2),
    fasterThan("the same", many.oma, "tree-kill", manyByTreeKill, 20),
  ];
}

async function timeStop(bench: Bench, wrapper: string[], size: number): Promise<number> {
  const leadMs = 500 + 2 * size;
  const ready = join(bench.dir, "ready");
  const deadline = Date.now() + leadMs;
  const tree = `exec 3>${PIPE}; for ((i = 1; i < ${size}; i++)); do sleep 600 & done; : >ready; exec sleep 600`;
  const exited = once(bench.start([...wrapper, new Date(deadline).toISOString(), "bash", "-c", tree]), "exit");
  await once(createReadStream(join(bench.dir, PIPE)).resume(), "end");
  const lag = performance.timeOrigin + performance.now() - deadline;
  await exited;
  if (!existsSync(ready))
    throw new Error(`a tree of ${size} did not stand within ${leadMs} ms; the machine is too busy`);
  rmSync(ready);
  return lag;
}
