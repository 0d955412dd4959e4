import { readFileSync } from "node:fs";
import type { Variables } from "../../process/environment";
import { stampOf } from "../git/by-products";
import type { Git } from "../git/git";
import { asInput, describePaths, type GitPath, listPaths, onDisk, readable, statsOf } from "../git/paths";
import { findCommit, isAncestor, withIdentity } from "../git/repository";
import { judgeGitFailure } from "../git/supervised-git";
import { blocked, COMPLETED, type Verdict } from "../run/verdict";
import type { Workplace } from "../run/workplace";
import { hasNewMarkers } from "./markers";

/** For each unmerged path, the objects that the two sides have there. A side that deleted the path has none. */
type Conflicts = Map<GitPath, string[]>;

/** A merge that has stopped at conflicts, as an agent's workplace. It takes no agent's word that they are resolved. */
export class ConflictedMerge implements Workplace {
  readonly cwd: string;
  readonly #git: Git;
  #parents: string[] = [];
  #conflicts: Conflicts = new Map();
  #stamps = new Map<GitPath, string>();
  #changedBefore = new Set<GitPath>();

  constructor(
    git: Git,
    readonly variables?: Variables,
  ) {
    this.cwd = git.cwd;
    this.#git = git;
  }

  async prepare(): Promise<Verdict> {
    this.#parents = (await this.#git.run(["rev-parse", "HEAD", "MERGE_HEAD"])).split("\n");
    this.#conflicts = await readConflicts(this.#git);
    this.#stamps = new Map([...this.#conflicts.keys()].map((path) => [path, stampOf(this.cwd, path)]));
    this.#changedBefore = new Set(await this.#unstagedPaths());
    return COMPLETED;
  }

  besideWork(run: () => Promise<Verdict>): Promise<Verdict> {
    return run();
  }

  /** An agent that may not run git often tries to. As with checks, the result has the last word on denied calls. */
  async conclude(verdict: Verdict): Promise<Verdict> {
    if (verdict.outcome !== "completed" && verdict.cause !== "denied") return verdict;
    try {
      const unmerged = [...(await readConflicts(this.#git)).keys()];
      const fault = await this.#findFault(unmerged);
      if (fault) return blocked(fault);
      await this.#commit(unmerged);
      return COMPLETED;
    } catch (error) {
      return judgeGitFailure(error);
    }
  }

  async diffstat(): Promise<undefined> {}

  async #findFault(unmerged: GitPath[]): Promise<string | undefined> {
    if (!(await this.#holdsBothParents())) return "the merge was given up";
    const marked = await filterInTurn([...this.#conflicts.keys()], (path) => this.#hasMarkers(path));
    if (marked.length > 0) return `conflict markers are left in ${describePaths(marked)}`;
    const untouched = await filterInTurn(unmerged, (path) => this.#isAsGitLeftIt(path));
    return untouched.length > 0 ? `nothing was done about ${describePaths(untouched)}` : undefined;
  }

  /** Whether the merge is still under way, or the agent has committed it. */
  async #holdsBothParents(): Promise<boolean> {
    const merging = await findCommit(this.#git, "MERGE_HEAD");
    const isLost = async (parent: string): Promise<boolean> =>
      parent !== merging && !(await isAncestor(this.#git, parent, "HEAD"));
    return (await filterInTurn(this.#parents, isLost)).length === 0;
  }

  async #hasMarkers(path: GitPath): Promise<boolean> {
    const text = statsOf(this.cwd, path)?.isFile() ? readFileSync(onDisk(this.cwd, path), "latin1") : "";
    if (!hasNewMarkers(text, [])) return false;
    const sides: string[] = [];
    for (const blob of this.#conflicts.get(path) ?? []) sides.push(await this.#git.run(["cat-file", "blob", blob]));
    return hasNewMarkers(text, sides);
  }

  /** Where it can write no markers, as in a binary or a deleted file, git leaves one side, and the other would be lost. */
  async #isAsGitLeftIt(path: GitPath): Promise<boolean> {
    if (this.#stamps.get(path) !== stampOf(this.cwd, path)) return false;
    if (!statsOf(this.cwd, path)?.isFile()) return true;
    // An agent that was stopped and is now resumed may have mended the file in its first run.
    return this.#conflicts.get(path)?.includes(await this.#git.run(["hash-object", "--", readable(path)])) === true;
  }

  /** The agent may be in a sandbox that keeps it from git's index. Files that setup or `copy` made stay out. */
  async #commit(unmerged: GitPath[]): Promise<void> {
    const git = await withIdentity(this.#git);
    const changed = (await this.#unstagedPaths()).filter((path) => !this.#changedBefore.has(path));
    const staging = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    await git.run(staging, asInput([...unmerged, ...changed]));
    if (await findCommit(git, "MERGE_HEAD")) await git.run(["commit", "--quiet", "--no-edit", "--cleanup=strip"]);
    else if (!(await git.holds(["diff", "--cached", "--quiet"]))) await git.run(["commit", "-qm", "Finish the merge"]);
  }

  /** A nested repository, which git lists with a final slash, cannot be committed. */
  async #unstagedPaths(): Promise<GitPath[]> {
    const paths = await listPaths(this.#git, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
    return paths.filter((path) => !path.endsWith("/"));
  }
}

export async function readConflicts(git: Git): Promise<Conflicts> {
  const conflicts: Conflicts = new Map();
  for (const entry of await listPaths(git, ["ls-files", "-z", "--unmerged"])) {
    const [, object = "", stage, path = ""] = /^\d+ (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
    // Stage 1 is the common ancestor.
    conflicts.set(path, [...(conflicts.get(path) ?? []), ...(stage === "1" ? [] : [object])]);
  }
  return conflicts;
}

async function filterInTurn<Item>(items: Item[], holds: (item: Item) => Promise<boolean>): Promise<Item[]> {
  const found: Item[] = [];
  for (const item of items) if (await holds(item)) found.push(item);
  return found;
}
