// Brings the user's checkout forward, and repairs it if that was cut short.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { OmaError } from "../../errors";
import type { Scope } from "../../session/scope";
import type { Git } from "../git/git";
import { asInput, type GitPath, listPaths, statsOf, toGitPath } from "../git/paths";
import { findCommit } from "../git/repository";
import { readIfFile } from "../git/work-folder";
import { findShapeClashes, Obstacles } from "./obstacles";

/** Every setting is overruled by which git would touch the user's files, or refuse oma's commits. */
const FAST_FORWARD = [
  ...["merge", "--quiet", "--ff-only", "--no-squash", "--no-verify-signatures"],
  ...["--no-autostash", "--no-overwrite-ignore"],
];
/** An editor that asks git for the status holds the index's lock for a moment. */
const LOCKED_INDEX = { pattern: /index\.lock.*File exists/, tries: 10, pauseMs: 200 };
/** This file names both commits for as long as the checkout may lie between them. */
const INTENT = "oma-fast-forward";
const NAMES_THAT_DIFFER = ["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z"];

export interface FastForward {
  /** Supervised, in the checkout. */
  git: Git;
  /** For questions about the checkout that run no filter. */
  plain: Git;
  scope: Scope;
  from: string;
  to: string;
}

/** Throws Obstacles if files of the user's are in the way. */
export async function fastForward(request: FastForward): Promise<void> {
  const { git, plain, from, to } = request;
  const intent = resolve(git.cwd, await plain.run(["rev-parse", "--git-path", INTENT]));
  await takeBackHalfDone(git, intent);
  const clashes = await findShapeClashes(plain, from, to);
  if (clashes.length > 0) throw new Obstacles(git.cwd, clashes);
  writeFileSync(intent, `${from} ${to}`);
  const refusal = await merge(request);
  if (refusal === undefined) return rmSync(intent);
  await takeBackHalfDone(git, intent);
  throw refusal;
}

async function merge({ git, scope, to }: FastForward): Promise<OmaError | undefined> {
  for (let tries = 1; ; tries++) {
    const { exitCode, stderr } = await git.exit([...FAST_FORWARD, to]);
    if (exitCode === 0) return undefined;
    if (!LOCKED_INDEX.pattern.test(stderr) || tries === LOCKED_INDEX.tries) return explainRefusal(git.cwd, stderr);
    await scope.sleep(LOCKED_INDEX.pauseMs);
  }
}

/** git lists the files in its way on indented lines, or names one in its first line. */
function explainRefusal(checkout: string, stderr: string): OmaError {
  const files = [...stderr.matchAll(/^\t(.+)$/gm)].map(([, file = ""]) => toGitPath(file));
  if (files.length > 0) return new Obstacles(checkout, files);
  return new OmaError(`git would not fast-forward ${checkout}: ${stderr.split("\n")[0]}`);
}

/**
 * git writes the files first and moves the branch last. If it is killed in between, or a filter fails, the new files
 * look like the user's own changes, and would be in the way of every later landing.
 */
async function takeBackHalfDone(git: Git, intent: string): Promise<void> {
  const [, from, to] = /^([0-9a-f]+) ([0-9a-f]+)$/.exec(readIfFile(intent) ?? "") ?? [];
  if (from && to && (await findCommit(git, "HEAD")) === from && (await findCommit(git, to))) {
    const paths = await findWritten(git, { from, to, intent });
    if (paths.length > 0) {
      await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], asInput(paths));
      const restore = ["restore", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"];
      await git.run(["--literal-pathspecs", ...restore], asInput(paths));
    }
  }
  rmSync(intent, { force: true });
}

/** The files that are newer than the intent and just as `to` has them, so that taking them back loses nothing. */
async function findWritten(
  git: Git,
  { from, to, intent }: Record<"from" | "to" | "intent", string>,
): Promise<GitPath[]> {
  const began = statSync(intent, { bigint: true }).mtimeNs;
  const changed = await listPaths(git, [...NAMES_THAT_DIFFER, "--diff-filter=d", from, to, "--"]);
  const newer = changed.filter((path) => (statsOf(git.cwd, path)?.ctimeNs ?? -1n) >= began);
  if (newer.length === 0) return [];
  const index = `${intent}-index`;
  try {
    const asLanded = git.with({ GIT_INDEX_FILE: index });
    await asLanded.run(["read-tree", to]);
    await asLanded.run(["update-index", "-q", "--refresh"]);
    const edited = new Set(await listPaths(asLanded, NAMES_THAT_DIFFER));
    return newer.filter((path) => !edited.has(path));
  } finally {
    rmSync(index, { force: true });
  }
}
