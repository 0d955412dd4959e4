import { OmaError } from "../../errors";
import type { Variables } from "../../process/environment";
import { gitsWithoutSession } from "./contained-git";
import type { Git } from "./git";
import { findCommit, isInRepository } from "./repository";
import { withoutFilters } from "./workspace";

const DEFAULT_REQUEST = "Look for bugs, security problems and missing tests. Give each finding with its file and line.";
const MAX_DIFF_LENGTH = 400_000;
const DIFF = ["--no-color", "--no-ext-diff", "--no-textconv", "--stat", "--patch"];

export interface ReviewRequest {
  workspace: string;
  uncommitted: boolean;
  /** With it, all commits since the branch left it; otherwise the last one. */
  base?: string;
  request?: string;
}

export interface Review {
  prompt: string;
  notice?: string;
}

/** The diff goes into the prompt, because in its read-only mode not every vendor has a shell in which to run git. */
export async function writeReviewPrompt(variables: Variables, review: ReviewRequest): Promise<Review> {
  const { workspace, uncommitted, base, request = DEFAULT_REQUEST } = review;
  const git = gitsWithoutSession(variables, workspace).supervised;
  if (!(await isInRepository(git))) {
    throw new OmaError(`a review needs git and a repository; ${workspace} is not in one`);
  }
  const isOfWorkingTree = uncommitted && base === undefined;
  const changes = isOfWorkingTree ? await uncommittedChanges(git) : await committedChanges(git, base);
  const subject = isOfWorkingTree ? "uncommitted changes" : "committed changes";
  const prompt = `${request}\n\nReview these ${subject}. Change no file.\n\n${fitted(changes)}`;
  if (changes !== "") return { prompt };
  const hint = isOfWorkingTree ? "; --no-uncommitted reviews the last commit" : "";
  return { prompt, notice: `git shows no ${subject} in ${workspace}${hint}` };
}

function fitted(changes: string): string {
  if (changes.length <= MAX_DIFF_LENGTH) return changes || "(git shows none.)";
  return `${changes.slice(0, MAX_DIFF_LENGTH)}\n[The diff is cut here. Read the remaining files yourself.]`;
}

async function committedChanges(git: Git, base: string | undefined): Promise<string> {
  const commit = await findCommit(git, base ?? "HEAD");
  if (commit === undefined) throw new OmaError(`git finds no commit ${base ?? "HEAD"} in ${git.cwd}`);
  const question =
    base === undefined ? ["show", ...DIFF, "--first-parent", commit] : ["diff", ...DIFF, `${commit}...HEAD`];
  return git.run([...question, "--", "."]);
}

/** No session has begun, so no filter runs: its time would be outside the budget. */
async function uncommittedChanges(git: Git): Promise<string> {
  // Before the first commit there is no HEAD.
  const against = (await findCommit(git, "HEAD")) ?? "--cached";
  const diff = ["diff", ...DIFF, "--ignore-submodules=dirty", against, "--", "."];
  const tracked = await git.run([...(await withoutFilters(git)), ...diff]);
  const untracked = await git.run(["-c", "core.quotePath=false", "ls-files", "--others", "--exclude-standard"]);
  return `${untracked ? `New files, which you should read:\n${untracked}\n\n` : ""}${tracked}`;
}
