import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomId } from "../journal/names";
import type { Environment, Variables } from "../process/environment";
import { KeeperPool } from "../process/keeper-pool";
import { resolveCommand } from "../process/program";
import type { Launch } from "../process/protocol";
import { stopTree } from "../process/stop";
import { Tree, type TreeListener } from "../process/tree";
import { uptimeMs } from "../process/wait";
import type { Scope } from "./scope";

const NO_JOURNAL: TreeListener = { onStart() {}, async onFullLog() {}, onLogFailure() {} };

export interface ContainedCall {
  words: string[];
  cwd: string;
  variables?: Variables;
  input?: string | Uint8Array;
}

export interface Bounds {
  patienceMs: number;
  graceMs: number;
  scope?: Scope;
}

export interface Reply {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs a short command that the journal does not record. A keeper ends its tree, even if oma is killed. */
export async function runContained(environment: Environment, call: ContainedCall, bounds: Bounds): Promise<Reply> {
  const { patienceMs, graceMs, scope } = bounds;
  const { words, cwd, variables, input = "" } = call;
  const invocation = resolveCommand(words, cwd, environment.variables);
  const scratch = mkdtempSync(join(tmpdir(), "oma-call-"));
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
      deadline: uptimeMs() + patienceMs,
      graceMs,
    };
    const keeper = keepers.acquire();
    const tree = new Tree(keeper, launch, NO_JOURNAL);
    await (scope ? scope.until(tree.exit.opened) : tree.exit.opened);
    const survivors = tree.totals ? [] : await stopTree(tree, { ms: graceMs });
    keepers.release(keeper, survivors.length === 0);
    const { exitCode = 1, error, wasStopped } = tree.ending ?? {};
    if (error || wasStopped) throw new Error(`${words[0]}: ${error ?? `no answer in ${patienceMs / 1000} s`}`);
    return { exitCode, stdout: readFileSync(stdio.stdout), stderr: readFileSync(stdio.stderr, "utf8") };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
    await keepers.drain();
  }
}
