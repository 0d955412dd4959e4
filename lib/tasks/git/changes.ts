// What a checkout holds beyond its HEAD.
import { asInput, type GitPath, listPaths, statsOf } from "./paths";
import type { WorkFolder } from "./work-folder";

export const GITLINK_MODE = "160000";

const STATUS = [
  ...["-c", "status.showUntrackedFiles=all", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"],
  ...["--ignored=matching", "--ignore-submodules=none", "--no-renames"],
];
/** How many fields stand before the path, by the first letter of a line of `git status`. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export interface Change {
  path: GitPath;
  kind: "tracked" | "untracked" | "conflict" | "repository";
  /** The index differs from HEAD. */
  isStaged: boolean;
  /** The file differs from the index. */
  isUnstaged: boolean;
  /** The index has the file, and the checkout has not. */
  isDeleted: boolean;
  /** The path is a submodule whose own files have changed. */
  isDirtyInside: boolean;
}

export interface Changes {
  /** Nothing on a branch that has no commit. */
  head?: string;
  /** Nothing if HEAD is detached. */
  branch?: GitPath;
  changed: Change[];
  /** Files, and folders that are ignored as a whole. */
  ignored: GitPath[];
  /** The mode and the object of each path in the index, as in "100644 3fa9c1…". */
  entries: Map<GitPath, string>;
}

/** Give it a copy of the index, in which it clears the marks that hide a file's changes from git. */
export async function readChanges({ path, plain, supervised }: Omit<WorkFolder, "gitFolder">): Promise<Changes> {
  const lines = await listPaths(plain, ["ls-files", "-z", "--stage", "-v"]);
  const pathOf = (entry: string): GitPath => entry.slice(entry.indexOf("\t") + 1);
  const assumed = lines.filter((entry) => /^[a-z]/.test(entry)).map(pathOf);
  // A file that a sparse checkout leaves out has not been deleted.
  const skipped = lines.filter((entry) => /^s/i.test(entry) && statsOf(path, pathOf(entry))).map(pathOf);
  for (const [flag, paths] of [
    ["--no-assume-unchanged", assumed],
    ["--no-skip-worktree", skipped],
  ] as const) {
    if (paths.length > 0) await supervised.run(["update-index", flag, "-z", "--stdin"], asInput(paths));
  }
  const entries = new Map(lines.map((entry) => [pathOf(entry), entry.slice(2, entry.indexOf("\t") - 2)]));
  return { ...parseStatus(await listPaths(supervised, STATUS)), entries };
}

function parseStatus(lines: string[]): Omit<Changes, "entries"> {
  const status: Omit<Changes, "entries"> = { changed: [], ignored: [] };
  for (const line of lines) {
    const fields = line.split(" ");
    const [letter = "", second = "", third = ""] = fields;
    if (letter === "#") {
      if (second === "branch.oid" && third !== "(initial)") status.head = third;
      if (second === "branch.head" && third !== "(detached)") status.branch = third;
      continue;
    }
    const name = fields.slice(FIELDS_BEFORE_PATH[letter]).join(" ");
    const path = name.replace(/\/$/, "");
    if (letter === "!") {
      status.ignored.push(path);
    } else if (letter === "?") {
      // The only folders that git does not look into are other repositories.
      const kind = name === path ? "untracked" : "repository";
      status.changed.push({ path, kind, isStaged: false, isUnstaged: true, isDeleted: false, isDirtyInside: false });
    } else {
      const kind = letter === "u" ? "conflict" : "tracked";
      const [isStaged, isUnstaged] = [second[0] !== ".", second[1] !== "."];
      const isDeleted = kind === "tracked" && second[1] === "D";
      status.changed.push({ path, kind, isStaged, isUnstaged, isDeleted, isDirtyInside: /^S.(M.|.U)$/.test(third) });
    }
  }
  return status;
}

export function gitlinksOf({ entries }: Changes): GitPath[] {
  return [...entries].filter(([, entry]) => entry.startsWith(GITLINK_MODE)).map(([path]) => path);
}
