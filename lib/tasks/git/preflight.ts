// What can be said about a workspace before any session has begun.
import type { Variables } from "../../process/environment";
import { GitFailure } from "./git";
import { plainGit } from "./plain-git";
import { findCheckout } from "./repository";
import { hasUncommittedChanges } from "./workspace";

/** The answer only makes a notice, and its time is outside the budget. */
const STATUS_PATIENCE_MS = 1000;

export type WorkspaceSurvey = { fault: string } | { repository: string };

export async function surveyWorkspace(variables: Variables, workspace: string): Promise<WorkspaceSurvey> {
  const lack = "a worktree needs git, and a repository with a commit";
  try {
    return (await findCheckout(plainGit(variables, workspace))) ?? { fault: `${lack}; ${workspace} is not in one` };
  } catch (error) {
    if (error instanceof GitFailure) return { fault: `${lack}; ${error.message}` };
    throw error;
  }
}

export async function noticeOfUncommitted(variables: Variables, repository: string): Promise<string | undefined> {
  const git = plainGit(variables, repository, { patienceMs: STATUS_PATIENCE_MS });
  const changes = await hasUncommittedChanges(git).then(
    (has) => has && "the",
    () => "any",
  );
  return changes
    ? `worktrees start from HEAD, so ${changes} uncommitted changes in ${repository} are left out`
    : undefined;
}
