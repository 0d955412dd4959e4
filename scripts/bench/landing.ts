// From a task file to merged commits, beside ralphy, which also runs agents in worktrees and merges their branches.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { npmInstall } from "../tools";
import { type Bench, CLAUDE_RESULT, fasterThan, medians, type Row, taskFile } from "./bench";

/** In a folder of its own, because the package holds 400 MB of binaries that no other group needs. */
const RALPHY_FOLDER = resolve(".cache/bench-ralphy");
const RALPHY = join(RALPHY_FOLDER, "node_modules/ralphy-cli/bin.js");
const AT_ONCE = "8";
const FILES_PER_FOLDER = 100;
const BRANCHES = 16;

const STUB_CLAUDE = `cat >/dev/null
echo done >"work-$$.txt" && git add "work-$$.txt" && git commit --quiet --message "Work of $$"
echo '${CLAUDE_RESULT}'`;

/** A size without rounds is run once, on the caches that the first size has warmed. */
const SIZES = [
  { agents: 8, files: 3000, rounds: 3, goal: 2 },
  { agents: 100, files: 1000 },
  { agents: 8, files: 30_000 },
];

export async function landing(bench: Bench): Promise<Row[]> {
  npmInstall(RALPHY_FOLDER, { "ralphy-cli": "4.7.2" }, { runScripts: false });
  bench.program("claude", STUB_CLAUDE);
  bench.write("../.gitconfig", "[user]\nname = bench\nemail = bench@localhost\n[gc]\nauto = 0\n");
  const rows = [countCheckRuns(bench, 0, 1), countCheckRuns(bench, 1, 7)];
  for (const size of SIZES) rows.push(await compare(bench, size));
  return rows;
}

async function compare(bench: Bench, { agents, files, rounds, goal }: (typeof SIZES)[number]): Promise<Row> {
  const restore = createRepository(bench, files);
  const time = (task: (index: number) => string, command: (tasks: string) => string[]) => (): number => {
    restore();
    // ralphy marks the tasks in its file as completed, so the file is written anew.
    const elapsed = bench.time(command(bench.write("../tasks.yaml", taskFile(agents, task))));
    expectLanded(bench, agents);
    return elapsed;
  };
  const runs = {
    oma: time(
      (index) => `{agent: dev, task: Task ${index}}`,
      (tasks) => [...bench.oma, "agent", "parallel", tasks, "--concurrency", AT_ONCE, "--land"],
    ),
    ralphy: time(
      (index) => `{title: Task ${index}, completed: false}`,
      (tasks) => [
        bench.node,
        RALPHY,
        "--yaml",
        tasks,
        "--parallel",
        "--max-parallel",
        AT_ONCE,
        "--no-tests",
        "--no-lint",
      ],
    ),
  };
  const { oma, ralphy } = rounds ? await medians(rounds, runs) : { oma: runs.oma(), ralphy: runs.ralphy() };
  const work = `${agents} trivial agents in worktrees of ${files.toLocaleString("en")} files, until all are merged`;
  return fasterThan(work, oma, "ralphy-cli 4.7.2", ralphy, goal);
}

/** A bad first branch is the worst case: the target is then checked alone too. */
function countCheckRuns(bench: Bench, badBranches: number, limit: number): Row {
  createRepository(bench, 1);
  const runs = bench.write("../check-runs", "");
  const task = (index: number): string => `run: touch work-${index < badBranches ? "bad" : index}.txt`;
  const land = `land: {verify: "echo >>${runs}; test ! -e work-bad.txt"}\n`;
  const tasks = bench.write("../tasks.yaml", land + taskFile(BRANCHES, task));
  bench.run([...bench.oma, "agent", "parallel", tasks], { mayFail: badBranches > 0 });
  expectLanded(bench, BRANCHES - badBranches);
  const count = readFileSync(runs).length;
  return {
    work: `Runs of the check to land ${BRANCHES} branches, ${badBranches} of them bad`,
    oma: String(count),
    peer: `one run for each branch: ${BRANCHES}`,
    result: `${BRANCHES - count} fewer`,
    goal: { text: `at most ${limit}`, met: count <= limit },
  };
}

/** Returns how to take back all that a run has done. */
function createRepository(bench: Bench, files: number): () => void {
  const git = (...words: string[]): string => bench.run(["git", ...words]).trim();
  for (const name of readdirSync(bench.dir)) rmSync(join(bench.dir, name), { recursive: true });
  for (let index = 0; index < files; index++) {
    bench.write(`src/${Math.floor(index / FILES_PER_FOLDER)}/${index}.js`, `export const n = ${index};\n`.repeat(40));
  }
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--message=first");
  git("gc", "--quiet");
  const first = git("rev-parse", "HEAD");
  return () => {
    rmSync(join(bench.root, ".local/state/oma/worktrees"), { recursive: true, force: true });
    git("reset", "--quiet", "--hard", first);
    git("clean", "-ffdxq");
    git("worktree", "prune");
    const branches = git("branch", "--format=%(refname:short)").split("\n");
    for (const branch of branches) if (branch !== "main") git("branch", "-D", branch);
    bench.run(["sync"]);
  };
}

function expectLanded(bench: Bench, count: number): void {
  const landed = bench.run(["git", "ls-tree", "--name-only", "main"]).match(/^work-/gm)?.length ?? 0;
  if (landed !== count) throw new Error(`main has the work of ${landed} tasks, and not of ${count}`);
}
