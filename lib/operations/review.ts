import { resolve } from "node:path";
import type { ConfiguredSite } from "../config/call-site";
import { requireFolder } from "../config/project";
import { writeReviewPrompt } from "../tasks/git/review";
import type { TaskOptions } from "../tasks/input/draft";
import { Plan } from "../tasks/input/plan";
import { prepareJob } from "../tasks/input/prepare";
import { readPrompt } from "../tasks/input/prompt";
import type { ReadyJob } from "./job";
import type { Observer } from "./observer";

export interface ReviewOrder {
  /** What to look for: text, or the path of a file. */
  prompt?: string;
  uncommitted: boolean;
  base?: string;
  options: TaskOptions;
}

/** One agent, read-only, on the workspace's diff. */
export async function prepareReview(site: ConfiguredSite, order: ReviewOrder, observer: Observer): Promise<ReadyJob> {
  const { uncommitted, base, options } = order;
  const workspace = requireFolder(resolve(site.cwd, options.workspace ?? ""), "--workspace");
  const request = order.prompt && readPrompt(order.prompt, [site.cwd]);
  const { prompt, notice } = await writeReviewPrompt(site.variables, { workspace, uncommitted, base, request });
  const drafts = [{ agent: "review", prompt, permissions: "read-only" as const }];
  const unplanned = { ...site, plan: new Plan(site.cwd, undefined) };
  const { notices, ...job } = await prepareJob({ drafts, settings: {} }, options, unplanned, () => "review");
  for (const one of notice ? [...notices, notice] : notices) observer.notice(one);
  return { ...job, exitRule: "task" };
}
