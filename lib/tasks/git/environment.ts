// The settings and variables with which oma runs git.
import type { Variables } from "../../process/environment";
import { NULL_DEVICE } from "../../session/logs";

/** No hook, daemon or prompt is to run on oma's behalf, and no setting is to hide a change. */
export const GIT_OPTIONS: string[] = [
  `core.hooksPath=${NULL_DEVICE}`,
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "commit.gpgSign=false",
  "log.showSignature=false",
  "submodule.recurse=false",
  ...(process.platform === "win32" ? ["core.longpaths=true"] : []),
].flatMap((setting) => ["-c", setting]);

/** git sets these for its hooks and aliases. Inherited, they would send git to the user's checkout. */
export const WITHOUT_GIT_LOCATION: Variables = unset(
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_QUARANTINE_PATH",
  "GIT_GRAFT_FILE",
  "GIT_SHALLOW_FILE",
  "GIT_NAMESPACE",
  "GIT_PREFIX",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_CONFIG",
  "GIT_REFLOG_ACTION",
);

/** For oma's own git, whose output is parsed. */
export const GIT_VARIABLES: Variables = {
  ...WITHOUT_GIT_LOCATION,
  ...unset("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
};

function unset(...names: string[]): Variables {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}
