// Ten times the input may take eleven times as long.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Bench, medians, type Row, taskFile, withinFactor } from "./bench";

const STORE = ".agents/state/executions";

export async function scaling(bench: Bench): Promise<Row[]> {
  const compare = async (work: string, command: (root: string) => string[], project = "."): Promise<Row> => {
    const timeIn = (root: string) => (): number =>
      bench.time([...bench.oma, "--project-root", join(root, project), ...command(root)]);
    const { whole, tenth } = await medians(3, { whole: timeIn("whole"), tenth: timeIn("tenth") });
    return withinFactor(work, whole, "a tenth of it", tenth, 11);
  };
  const journalOf = (root: string, id: string): string =>
    readFileSync(join(bench.dir, root, STORE, id, "journal.jsonl"), "utf8");
  const sizes = Object.entries({ whole: 10_000, tenth: 1000 });

  for (const [root, size] of sizes) {
    bench.write(
      `${root}/tasks.yaml`,
      taskFile(size, () => "run: [/bin/true]"),
    );
    const long = [
      "agent",
      "parallel",
      `${root}/tasks.yaml`,
      "--verify",
      ":",
      "--session-id",
      "long",
      "--project-root",
      root,
    ];
    do bench.run([...bench.oma, ...long]);
    while (journalOf(root, "long").split("\n").length < size * 10);
  }
  const rows = [
    await compare("`status` of a session of 100,000 events or more", () => ["agent", "status", "long", "--json"]),
    await compare("`report` of the same", () => ["agent", "report", "long", "--html"]),
    await compare("`report --markdown` of the same", () => ["agent", "report", "long", "--markdown"]),
    await compare("`report --junit` of the same", () => ["agent", "report", "long", "--junit", "junit.xml"]),
    await compare("`logs` of the same", () => ["agent", "logs", "long"]),
    await compare("`resume --dry-run` of the same", () => ["agent", "resume", "long", "--dry-run"]),
    await compare("`cleanup` of the same", () => ["cleanup"]),
    await compare("one more `oma run` in the same", () => ["run", "--session-id", "long", "/bin/true"]),
  ];

  // Copies of a real session, because 10,000 runs would take minutes.
  bench.run([...bench.oma, "run", "--session-id", "short", "/bin/true"]);
  const short = journalOf(".", "short");
  for (const [root, size] of sizes) {
    for (let index = 0; index < size; index++) bench.write(`${root}/many/${STORE}/s${index}/journal.jsonl`, short);
  }
  return [
    await compare("10,000 trivial tasks", (root) => ["agent", "parallel", `${root}/tasks.yaml`, "--concurrency", "8"]),
    ...rows,
    await compare("`status` of 10,000 sessions", () => ["agent", "status"], "many"),
    await compare("`cleanup` of the same", () => ["cleanup"], "many"),
    await compare("`prune` of the same", () => ["agent", "prune", "--older-than", "1d"], "many"),
    await abandonedTrees(bench),
  ];
}

async function abandonedTrees(bench: Bench): Promise<Row> {
  const timeCleanup = (count: number) => async (): Promise<number> => {
    await abandon(bench, count);
    return bench.time([...bench.oma, "cleanup"]);
  };
  const { whole, tenth } = await medians(3, { whole: timeCleanup(1000), tenth: timeCleanup(100) });
  return withinFactor("`cleanup` of 1,000 trees without oma or keeper", whole, "a tenth of it", tenth, 11);
}

async function abandon(bench: Bench, count: number): Promise<void> {
  bench.forgetSessions();
  const keepers = bench.write("keepers", "");
  const tasks = bench.write(
    "sleepers.yaml",
    taskFile(count, () => 'run: "echo $PPID >>keepers; exec sleep 60"'),
  );
  const oma = bench.start([...bench.oma, "agent", "parallel", tasks, "--concurrency", String(count)]);
  const pids = (): string[] => readFileSync(keepers, "utf8").split("\n").slice(0, -1);
  while (pids().length < count && oma.exitCode === null) await setTimeout(50);
  if (oma.exitCode !== null) throw new Error(`${count} tasks did not start together`);
  oma.kill("SIGSTOP");
  for (const pid of pids()) process.kill(Number(pid), "SIGKILL");
  oma.kill("SIGKILL");
  await once(oma, "exit");
}
