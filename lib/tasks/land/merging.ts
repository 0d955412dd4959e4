import { type Git, gitFailureOf } from "../git/git";
import type { GitPath } from "../git/paths";
import { createCommit, isAncestor } from "../git/repository";

/** By this trailer a squashed commit names each branch tip that it stands for. */
export const SQUASHED_TRAILER = "Oma-Squashed";

/** A task's work, as git sees it. */
export interface WorkToMerge {
  tip: string;
  /** The tips of all the tasks that land by this one. */
  standsFor: string[];
  /** Whether it lands as one commit, without its history. */
  squash: boolean;
  /** The branch holds only the work of the tasks that it needs. */
  isIdle: boolean;
  /** The subject of the commit that lands it. */
  subject: string;
  /** Ancestors of the tip whose changes are not to be merged: the target has them as a squash, or has dropped them. */
  squashedAncestors: string[];
  /** An agent's merge of the tip with the target, which then lands in the tip's place. */
  resolution?: string;
}

export type Merge = { kind: "merged"; commit: string } | { kind: "conflict"; paths: GitPath[] };

interface MergerParts {
  /** For commands on objects. */
  git: Git;
  /** For the merge itself, which can run the user's merge drivers. */
  supervised: Git;
}

/** Merges among git's objects, with no checkout and no index. It remembers, because a bisection repeats its merges. */
export class Merger {
  readonly #parts: MergerParts;
  readonly #merges = new Map<string, Merge>();
  readonly #ownCommits = new Set<string>();

  constructor(parts: MergerParts) {
    this.#parts = parts;
  }

  async merge(head: string, work: WorkToMerge): Promise<Merge> {
    const key = `${head} ${work.resolution ?? work.tip}`;
    const merge = this.#merges.get(key) ?? (await this.#mergeAnew(head, work));
    this.#merges.set(key, merge);
    return merge;
  }

  /** `head` with the history that squashes have left out. Without it, work would conflict with its own ancestors. */
  async withSquashedHistory(head: string, { squashedAncestors, resolution, subject }: WorkToMerge): Promise<string> {
    if (squashedAncestors.length === 0 || resolution !== undefined) return head;
    return this.#commit(`${head}^{tree}`, [head, ...squashedAncestors], subject);
  }

  async #mergeAnew(head: string, work: WorkToMerge): Promise<Merge> {
    const { git, supervised } = this.#parts;
    const { squash, isIdle } = work;
    const theirs = work.resolution ?? work.tip;
    const mayFastForward = !squash && (work.resolution !== undefined || !this.#ownCommits.has(head));
    if (mayFastForward && (await isAncestor(git, head, theirs))) return { kind: "merged", commit: theirs };

    const ours = await this.withSquashedHistory(head, work);
    const words = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    const exit = await supervised.exit(words);
    const [tree, ...paths] = exit.stdout.toString("latin1").split("\0").filter(Boolean);
    if (tree === undefined || exit.exitCode > 1) throw gitFailureOf(words, exit);
    if (exit.exitCode !== 0) return { kind: "conflict", paths };
    if (isIdle && tree === (await git.run(["rev-parse", `${head}^{tree}`]))) return { kind: "merged", commit: head };
    const trailers = work.standsFor.map((tip) => `${SQUASHED_TRAILER}: ${tip}`);
    const commit = squash
      ? await this.#commit(tree, [head], [work.subject, "", ...trailers].join("\n"))
      : await this.#commit(tree, [head, theirs], work.subject);
    return { kind: "merged", commit };
  }

  async #commit(tree: string, parents: string[], message: string): Promise<string> {
    const commit = await createCommit(this.#parts.git, { tree, parents: [...new Set(parents)], message });
    this.#ownCommits.add(commit);
    return commit;
  }
}
