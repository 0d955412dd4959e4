import { OmaError } from "../../errors";
import { askGit } from "./old-git";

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
export async function writeReviewPrompt(review: ReviewRequest): Promise<Review> {
  const { workspace, uncommitted, base, request = DEFAULT_REQUEST } = review;
  if ((await askGit(workspace, "rev-parse", "--git-dir")) === undefined) {
    throw new OmaError(`a review needs git and a repository; ${workspace} is not in one`);
  }
  const isOfWorkingTree = uncommitted && base === undefined;
  const changes = isOfWorkingTree ? await uncommittedChanges(workspace) : await committedChanges(workspace, base);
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

async function committedChanges(workspace: string, base: string | undefined): Promise<string> {
  const question =
    base === undefined
      ? ["show", ...DIFF, "--first-parent", "HEAD"]
      : ["diff", ...DIFF, "--end-of-options", `${base}...HEAD`];
  const diff = await askGit(workspace, ...question, "--", ".");
  if (diff === undefined) throw new OmaError(`git finds no commit ${base ?? "HEAD"} in ${workspace}`);
  return diff;
}

async function uncommittedChanges(workspace: string): Promise<string> {
  // Before the first commit there is no HEAD.
  const tracked =
    (await askGit(workspace, "diff", ...DIFF, "HEAD", "--", ".")) ??
    (await askGit(workspace, "diff", ...DIFF, "--cached"));
  const untracked = await askGit(workspace, "-c", "core.quotePath=false", "ls-files", "--others", "--exclude-standard");
  return `${untracked ? `New files, which you should read:\n${untracked}\n\n` : ""}${tracked ?? ""}`;
}
