// Questions about a repository. None of them runs a filter, so `plainGit` may ask them.
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Git, gitFailureOf } from "./git";

const FALLBACK_IDENTITY = {
  GIT_AUTHOR_NAME: "oma",
  GIT_AUTHOR_EMAIL: "oma@localhost",
  GIT_COMMITTER_NAME: "oma",
  GIT_COMMITTER_EMAIL: "oma@localhost",
};

/** git has one exit code for all that is fatal, so only its words tell a "no" from a failure. */
const NO_CHECKOUT = /not a git repository|must be run in a work tree/;
const NO_IDENTITY = /identity unknown|tell me who you are|empty ident/i;

export interface Checkout {
  repository: string;
  /** Of the folder asked about, within the repository. */
  prefix: string;
  /** The `.git` folder that all its worktrees share. */
  commonFolder: string;
  head: string;
  /** Nothing if HEAD is detached. */
  branch?: string;
}

/** Nothing outside a repository, or before its first commit. */
export async function findCheckout(git: Git): Promise<Checkout | undefined> {
  const places = ["--show-toplevel", "--show-prefix", "--git-common-dir"];
  // With --revs-only, a HEAD that has no commit is left out of the answer, and is no error.
  const words = ["rev-parse", ...places, "--revs-only", "HEAD", "--symbolic-full-name", "HEAD"];
  const exit = await git.exit(words);
  if (exit.exitCode !== 0 && NO_CHECKOUT.test(exit.stderr)) return undefined;
  if (exit.exitCode !== 0) throw gitFailureOf(words, exit);
  const [repository = "", prefix = "", common = "", head, name = ""] = exit.stdout.toString().split("\n");
  const branch = /^refs\/heads\/(.+)/.exec(name)?.[1];
  return head ? { repository, prefix, commonFolder: resolve(realpathSync(git.cwd), common), head, branch } : undefined;
}

export async function isInRepository(git: Git): Promise<boolean> {
  const exit = await git.exit(["rev-parse", "--git-dir"]);
  if (exit.exitCode !== 0 && !NO_CHECKOUT.test(exit.stderr)) throw gitFailureOf(["rev-parse"], exit);
  return exit.exitCode === 0;
}

/** Give a branch as `refs/heads/NAME`, because a tag of the same name would win. */
export function findCommit(git: Git, revision: string): Promise<string | undefined> {
  return git.find(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]);
}

export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return ancestor === descendant || git.holds(["merge-base", "--is-ancestor", ancestor, descendant]);
}

/** git that can make commits: as the user, or as oma where git knows no user. */
export async function withIdentity(git: Git): Promise<Git> {
  const exit = await git.exit(["var", "GIT_COMMITTER_IDENT"]);
  if (exit.exitCode === 0) return git;
  if (NO_IDENTITY.test(exit.stderr)) return git.with(FALLBACK_IDENTITY);
  throw gitFailureOf(["var"], exit);
}

/** Makes the commit only: no ref moves. */
export async function createCommit(
  git: Git,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
): Promise<string> {
  const words = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent]), "-m", message];
  const exit = await git.exit(words);
  if (exit.exitCode === 0) return exit.stdout.toString().trim();
  if (NO_IDENTITY.test(exit.stderr)) return git.with(FALLBACK_IDENTITY).run(words);
  throw gitFailureOf(words, exit);
}

/** Those of the full names that exist, each with its commit. */
export async function readRefs(git: Git, names: string[]): Promise<Map<string, string>> {
  const lines = await git.run(["for-each-ref", "--format=%(refname) %(objectname)", ...names]);
  const refs = lines.split("\n").map((line) => line.split(" ", 2) as [string, string]);
  return new Map(refs.filter(([name]) => names.includes(name)));
}

/** Between two trees or commits. Empty if they are the same. */
export async function describeDifference(git: Git, before: string, after: string): Promise<string> {
  return before === after ? "" : (await git.run(["diff-tree", "-r", "-M", "--shortstat", before, after])).trim();
}

export async function findCommonFolder(git: Git): Promise<string> {
  return resolve(realpathSync(git.cwd), await git.run(["rev-parse", "--git-common-dir"]));
}
