// What a checkout holds beyond its HEAD.
import { IndexListing } from "./index-listing";
import { asInput, type GitPath, listPaths, statsOf } from "./paths";
import type { WorkFolder } from "./work-folder";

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
  index: IndexListing;
}

/** Give it a copy of the index, in which it clears the marks that hide a file's changes from git. */
export async function readChanges({ path, plain, supervised }: Omit<WorkFolder, "gitFolder">): Promise<Changes> {
  // Both are awaited even if one fails, so that no step outlives this call.
  const reads = [IndexListing.read(plain), listPaths(supervised, STATUS)] as const;
  await Promise.allSettled(reads);
  const [index, status] = await Promise.all(reads);
  const hidden = {
    "--no-assume-unchanged": index.assumedUnchanged(),
    // A file that a sparse checkout leaves out has not been deleted.
    "--no-skip-worktree": index.skipped().filter((file) => statsOf(path, file)),
  };
  const marks = Object.entries(hidden).filter(([, paths]) => paths.length > 0);
  for (const [flag, paths] of marks) await supervised.run(["update-index", flag, "-z", "--stdin"], asInput(paths));
  return { ...parseStatus(marks.length > 0 ? await listPaths(supervised, STATUS) : status), index };
}

function parseStatus(lines: string[]): Omit<Changes, "index"> {
  const status: Omit<Changes, "index"> = { changed: [], ignored: [] };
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
