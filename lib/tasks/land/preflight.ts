// What would keep a job's work from landing, found before any agent is paid.
import { existsSync } from "node:fs";
import type { CallSite } from "../../config/call-site";
import { OmaError } from "../../errors";
import type { JobSettings, TaskSpec } from "../../journal/task-spec";
import type { Git } from "../git/git";
import { plainGit } from "../git/plain-git";
import { findTargetBranch } from "./users-branch";

/** The release that brought `merge-tree --write-tree`. */
const OLDEST_GIT = { major: 2, minor: 38 };

export async function checkLandable(site: CallSite, specs: TaskSpec[], land: JobSettings["land"] = {}): Promise<void> {
  const branched = specs.filter(({ isolated }) => isolated);
  if (branched.length === 0) throw new OmaError('there would be nothing to land: no task has "isolation: worktree"');
  await checkTargets(
    site,
    branched.map(({ workspace }) => ({ folder: workspace, into: land.into })),
  );
}

/** Throws unless git is new enough, and each folder's repository has its target. */
export async function checkTargets(site: CallSite, targets: { folder: string; into?: string }[]): Promise<void> {
  const git = plainGit(site.variables, site.cwd);
  const distinct = new Map(targets.map((target) => [JSON.stringify(target), target]));
  if (distinct.size > 0) await checkVersion(git);
  for (const { folder, into } of distinct.values()) {
    if (!existsSync(folder))
      throw new OmaError(`${folder}, from which the tasks started, is gone; merge their branches with git`);
    await findTargetBranch(git.at(folder), into);
  }
}

async function checkVersion(git: Git): Promise<void> {
  const version = await git.run(["version"]);
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major > OLDEST_GIT.major || (major === OLDEST_GIT.major && minor >= OLDEST_GIT.minor)) return;
  throw new OmaError(`landing needs git ${OLDEST_GIT.major}.${OLDEST_GIT.minor} or later, and this is ${version}`);
}
