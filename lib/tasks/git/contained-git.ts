import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorMessage } from "../../errors";
import { randomId } from "../../journal/names";
import { Environment, type Variables } from "../../process/environment";
import { KeeperPool } from "../../process/keeper-pool";
import { resolveCommand } from "../../process/program";
import type { Launch } from "../../process/protocol";
import { stopTree } from "../../process/stop";
import { Tree, type TreeListener } from "../../process/tree";
import { uptimeMs } from "../../process/wait";
import { Git, type GitCall, type GitExit, GitFailure } from "./git";
import { plainGit } from "./plain-git";
import { GIT_GRACE_MS } from "./supervised-git";
import type { Gits } from "./work-folder";

const PATIENCE_MS = 120_000;
const NO_JOURNAL: TreeListener = { onStart() {}, async onFullLog() {}, onLogFailure() {} };

/** For a command that has no session, such as `prune`. A keeper still ends git and its filters, even if oma is killed. */
export function gitsWithoutSession(userVariables: Variables, cwd: string): Gits {
  const environment = new Environment(userVariables);
  const start = (call: GitCall): Promise<GitExit> =>
    startContained(environment, call).catch((error) => Promise.reject(new GitFailure(errorMessage(error))));
  return { plain: plainGit(userVariables, cwd), supervised: new Git(start, cwd), userVariables };
}

async function startContained(environment: Environment, call: GitCall): Promise<GitExit> {
  const { words, cwd, variables, input = "" } = call;
  const invocation = resolveCommand(["git", ...words], cwd, environment.variables);
  const scratch = mkdtempSync(join(tmpdir(), "oma-git-"));
  const stdio = { stdin: join(scratch, "in"), stdout: join(scratch, "out"), stderr: join(scratch, "error") };
  const keepers = new KeeperPool();
  try {
    for (const path of Object.values(stdio)) writeFileSync(path, path === stdio.stdin ? input : "");
    const launch: Launch = {
      ...invocation,
      cwd,
      environment: environment.block({ ...variables, ...invocation.variables }),
      streams: [
        { route: "file", path: stdio.stdin },
        { route: "file", path: stdio.stdout },
        { route: "file", path: stdio.stderr },
      ],
      maxLogBytes: 0,
      marker: randomId(),
      spare: [],
      deadline: uptimeMs() + PATIENCE_MS,
      graceMs: GIT_GRACE_MS,
    };
    const keeper = keepers.acquire();
    const tree = new Tree(keeper, launch, NO_JOURNAL);
    await tree.exit.opened;
    const survivors = tree.totals ? [] : await stopTree(tree, { ms: GIT_GRACE_MS });
    keepers.release(keeper, survivors.length === 0);
    const { exitCode = 1, error, wasStopped } = tree.ending ?? {};
    if (error || wasStopped) throw new GitFailure(`git: ${error ?? `no answer in ${PATIENCE_MS / 1000} s`}`);
    return { exitCode, stdout: readFileSync(stdio.stdout), stderr: readFileSync(stdio.stderr, "utf8") };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
    await keepers.drain();
  }
}
