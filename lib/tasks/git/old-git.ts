import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { ownChildren } from "../../process/own-children";
import { findProgram } from "../../process/program";
import { NULL_DEVICE } from "../../session/logs";

const QUERY_TIMEOUT_MS = 30_000;

/** No hook, daemon or prompt is to run on oma's behalf. */
export const GIT = [
  "git",
  ...[
    `core.hooksPath=${NULL_DEVICE}`,
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "commit.gpgSign=false",
  ].flatMap((setting) => ["-c", setting]),
];

/** Set when oma is run from a git hook; they would send git to the wrong checkout. */
export const WITHOUT_GIT_LOCATION = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/** For questions, which change nothing and so need no admission. Nothing if git says no, or is missing. */
export function askGit(cwd: string, ...question: string[]): Promise<string | undefined> {
  return askGitWithin(QUERY_TIMEOUT_MS, cwd, ...question);
}

export function askGitWithin(timeout: number, cwd: string, ...question: string[]): Promise<string | undefined> {
  const env = { ...process.env, ...WITHOUT_GIT_LOCATION, GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };
  const options = { cwd, env, timeout, maxBuffer: 2 ** 28, windowsHide: true };
  return new Promise<string | undefined>((answer) => {
    // On Windows, Node would prefer a git.exe in `cwd`, where an agent writes.
    const program = findProgram("git", cwd, env);
    const { pid = 0 } = execFile(program, [...GIT.slice(1), ...question], options, (error, stdout) => {
      ownChildren.delete(pid);
      answer(error ? undefined : stdout.replace(/\n$/, ""));
    });
    ownChildren.add(pid);
  }).catch(() => undefined);
}

export interface Checkout {
  repository: string;
  /** Of the folder asked about, within the repository. */
  prefix: string;
  /** The `.git` folder that all its worktrees share. */
  commonFolder: string;
  head: string;
}

/** Nothing outside a repository, or before its first commit. */
export async function findCheckout(folder: string): Promise<Checkout | undefined> {
  const answer = await askGit(folder, "rev-parse", "--show-toplevel", "--show-prefix", "--git-common-dir", "HEAD");
  const [repository, prefix = "", common = "", head] = answer?.split("\n") ?? [];
  if (!repository || !head) return undefined;
  return { repository, prefix, commonFolder: resolve(realpathSync(folder), common), head };
}

export async function hasUncommittedChanges(folder: string): Promise<boolean> {
  return (await askGit(folder, "status", "--porcelain")) !== "";
}

export async function hasBranch(repository: string, branch: string): Promise<boolean> {
  return (await askGit(repository, "show-ref", "--verify", `refs/heads/${branch}`)) !== undefined;
}

/** Options that keep a question from running the repository's filters, such as git-lfs, which nothing would supervise. */
export async function withoutFilters(folder: string): Promise<string[]> {
  const keys = await askGit(
    folder,
    "config",
    "--name-only",
    "--get-regexp",
    "^filter[.].*[.](clean|process|required)$",
  );
  return keys?.split("\n").flatMap((key) => ["-c", `${key}=`]) ?? [];
}
