// A `read-only` agent is often pointed at a stranger's branch, so that repository must not choose what oma starts.

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute } from "node:path";
import type { CallSite, ConfiguredSite } from "../../config/call-site";
import { isWithin, upwardFrom } from "../../config/paths";
import type { TaskSpec } from "../../journal/task-spec";
import { childProcess } from "../../process/builtins";
import { readVariable, type Variables } from "../../process/environment";
import { findProgram } from "../../process/program";
import { projectFolders } from "../../vendors/repository";
import { GIT_OPTIONS, GIT_VARIABLES } from "../git/environment";

const GIT_PATIENCE_MS = 10_000;

type Review = Pick<TaskSpec, "permissions" | "workspace">;

/** git's answers, which the thousands of tasks of one job would otherwise each ask for. */
const ignoredFiles = new WeakMap<CallSite["project"], Map<string, boolean>>();

export function hasSuppliedCommand(review: Review, vendor: string, site: ConfiguredSite): boolean {
  return isSupplied(site.config.launchSettings?.commandFiles.get(vendor), review, site);
}

/** Whether a config file is part of the repository that a `read-only` task looks at. */
export function isSupplied(file: string | undefined, { permissions, workspace }: Review, site: CallSite): boolean {
  if (file === undefined || permissions !== "read-only" || !isInRepository(dirname(file), workspace)) return false;
  const answers = ignoredFiles.get(site.project) ?? new Map<string, boolean>();
  if (!answers.has(file)) ignoredFiles.set(site.project, answers.set(file, isIgnored(file, workspace, site.variables)));
  return !answers.get(file);
}

/** PATH, without what the repositories of these folders could put a program in. */
export function withoutSuppliedFolders(variables: Variables, workspaces: string[]): Variables {
  const path = readVariable(variables, "PATH");
  const isOwn = (folder: string): boolean =>
    isAbsolute(folder) && !workspaces.some((workspace) => isInRepository(folder, workspace));
  // An empty PATH would mean the current folder, and none at all the inherited one.
  return { PATH: path?.split(delimiter).filter(isOwn).join(delimiter) || dirname(process.execPath) };
}

/** A repository that holds the home folder holds the user's own programs and settings, and is no stranger's. */
function isInRepository(folder: string, workspace: string): boolean {
  const root = projectFolders(workspace).at(-1) ?? workspace;
  if (isWithin(root, realPathOf(homedir()))) return false;
  // A link that the repository holds may lead out of it, and the way to the repository may lead through a link.
  return upwardFrom(folder).some((above) => isWithin(root, realPathOf(above)));
}

/** A file that git ignores and does not track cannot have come with a checkout, so it is the user's own. */
function isIgnored(file: string, workspace: string, variables: Variables): boolean {
  const env = { ...variables, ...withoutSuppliedFolders(variables, [workspace]), ...GIT_VARIABLES };
  const options = {
    cwd: dirname(file),
    env,
    stdio: "ignore",
    timeout: GIT_PATIENCE_MS,
    killSignal: "SIGKILL",
    windowsHide: true,
  } as const;
  try {
    const git = findProgram("git", dirname(process.execPath), env);
    return (
      childProcess().spawnSync(git, [...GIT_OPTIONS, "check-ignore", "--quiet", `./${basename(file)}`], options)
        .status === 0
    );
  } catch {
    // Without git, nothing shows whose the file is.
    return false;
  }
}

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
