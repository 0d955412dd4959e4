import { errorMessage } from "../../errors";
import { Environment, type Variables } from "../../process/environment";
import { runContained } from "../../session/contained";
import { Git, type GitCall, type GitExit, GitFailure } from "./git";
import { GIT_GRACE_MS, plainGit } from "./plain-git";
import type { Gits } from "./work-folder";

const BOUNDS = { patienceMs: 120_000, graceMs: GIT_GRACE_MS };

/** For a command that has no session, such as `prune`. A keeper still ends git and its filters, even if oma is killed. */
export function gitsWithoutSession(userVariables: Variables, cwd: string): Gits {
  const environment = new Environment(userVariables);
  const start = (call: GitCall): Promise<GitExit> =>
    runContained(environment, { ...call, words: ["git", ...call.words] }, BOUNDS).catch((error) =>
      Promise.reject(new GitFailure(errorMessage(error))),
    );
  return { plain: plainGit(userVariables, cwd), supervised: new Git(start, cwd), userVariables };
}
