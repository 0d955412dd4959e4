// Files of the user's that a landing would overwrite.
import { OmaError } from "../../errors";
import type { Git } from "../git/git";
import {
  describePaths,
  filesAt,
  type GitPath,
  listPaths,
  readable,
  statsOf,
  toGitPath,
  withParents,
} from "../git/paths";

const ABSENT = "000000";
const SUBMODULE = "160000";

/** A checkout cannot follow its branch. Work that leaves these paths alone can still land. */
export class Obstacles extends OmaError {
  constructor(
    readonly checkout: string,
    readonly paths: GitPath[],
  ) {
    super(`landing would overwrite what is not committed in ${checkout}: ${describePaths(paths)}`);
  }

  /** Those that lie at, above or below a path that differs between two commits. Nothing if there are none. */
  async between(git: Git, from: string, to: string): Promise<Obstacles | undefined> {
    const changed = new Set(
      [...(await readNewModes(git, from, to)).keys()].flatMap((path) => [path, asInRefusal(path)]),
    );
    const reached = new Set([...changed].flatMap((path) => [...withParents(path)]));
    const isMet = (path: GitPath): boolean => reached.has(path) || [...withParents(path)].some((up) => changed.has(up));
    const met = this.paths.filter(isMet);
    return met.length > 0 ? new Obstacles(this.checkout, met) : undefined;
  }
}

/**
 * What stands where a file is to become a folder, or a folder a file. git guards the rest itself, but here it would
 * delete a file that is only staged, and a submodule with all that is in it.
 */
export function findShapeClashes(checkout: string, modes: Map<GitPath, string>): GitPath[] {
  const written = [...modes.keys()].filter((path) => modes.get(path) !== ABSENT);
  const isFolder = (path: GitPath): boolean | undefined => statsOf(checkout, path)?.isDirectory();
  const parents = new Set(written.flatMap((path) => [...withParents(path)].slice(1)));
  // Below a link that gives way to a folder, `isFolder` would look into the place to which the link leads.
  const isReplaced = (path: GitPath): boolean => [...withParents(path)].some((up) => modes.has(up));
  const isRealFolder = (path: GitPath): boolean => [...withParents(path)].every(isFolder);
  const files = [...parents].filter((path) => !isReplaced(path) && isFolder(path) === false);
  const folders = written.filter((path) => modes.get(path) !== SUBMODULE && isRealFolder(path));
  return [...files, ...folders.filter((path) => [...filesAt(checkout, path)].some((file) => !modes.has(file)))];
}

/** git's refusal is read as lines of text, which loses the rest of a name after a line end, and bytes that are no UTF-8. */
function asInRefusal(path: GitPath): GitPath {
  return toGitPath(readable(path).split(/[\r\n]/)[0] ?? "");
}

/** Each path that differs between two commits, with the mode that it has in the second. */
export async function readNewModes(git: Git, from: string, to: string): Promise<Map<GitPath, string>> {
  const fields = await listPaths(git, ["diff-tree", "-r", "-z", "--ignore-submodules=none", from, to, "--"]);
  const modes = new Map<GitPath, string>();
  for (let index = 0; index < fields.length; index += 2) {
    modes.set(fields[index + 1] ?? "", fields[index]?.split(" ")[1] ?? "");
  }
  return modes;
}
