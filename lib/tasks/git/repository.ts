// Questions about a repository. None of them runs a filter, so `plainGit` may ask them.
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { failureOf, type Git } from "./git";

const FALLBACK_IDENTITY = {
  GIT_AUTHOR_NAME: "oma",
  GIT_AUTHOR_EMAIL: "oma@localhost",
  GIT_COMMITTER_NAME: "oma",
  GIT_COMMITTER_EMAIL: "oma@localhost",
};

/** git has one exit code for all that is fatal, so only its words tell a "no" from a failure. */
const NO_CHECKOUT = /not a git repository|must be run in a work tree/;

export interface Checkout {
  repository: string;
  /** Of the folder asked about, within the repository. */
  prefix: string;
  /** The `.git` folder that all its worktrees share. */
  commonFolder: string;
  head: string;
}

/** Nothing outside a repository, or before its first commit. */
export async function findCheckout(git: Git): Promise<Checkout | undefined> {
  const words = ["rev-parse", "--show-toplevel", "--show-prefix", "--git-common-dir", "--verify", "--quiet", "HEAD"];
  const exit = await git.exit(words);
  if (exit.exitCode === 1 || (exit.exitCode !== 0 && NO_CHECKOUT.test(exit.stderr))) return undefined;
  if (exit.exitCode !== 0) throw failureOf(words, exit);
  const [repository = "", prefix = "", common = "", head = ""] = exit.stdout.toString().split("\n");
  return { repository, prefix, commonFolder: resolve(realpathSync(git.cwd), common), head };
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
  if (/identity unknown|tell me who you are|empty ident/i.test(exit.stderr)) return git.with(FALLBACK_IDENTITY);
  throw failureOf(["var"], exit);
}
