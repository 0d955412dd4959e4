import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, OmaError } from "../../errors";
import { PRIVATE_FOLDER } from "../../journal/store/locations";
import type { Worktree } from "../../journal/worktrees";
import type { Scope } from "../../session/scope";
import { gitsOf } from "../../tasks/git/furnishing";
import { type Git, GitFailure } from "../../tasks/git/git";
import { GITLINK_MODE } from "../../tasks/git/index-listing";
import { isAncestor } from "../../tasks/git/repository";
import { LostWorktree, openWorkFolder, type WorkFolder } from "../../tasks/git/work-folder";
import type { Attempt } from "../../tasks/run/attempt";
import { PackInbox, type PackSite, type Work } from "../packs";

const MAX_PACK_BYTES = 2 ** 30;
/** A small pack can hold huge files, so their size is looked at before any is written. */
const MAX_CHANGED_BYTES = 2 ** 32;

/** Keeps the task's worktree equal to a job's checkout, so that all else treats the task as a local one. */
export class Mirror {
  readonly worktree: Worktree;
  readonly folder: WorkFolder;
  readonly repository: PackSite;
  /** A folder for files that last as long as the job. */
  readonly scratch: string;
  /** An index that holds the files as the job last sent them. The worktree's own stays as a user expects it. */
  readonly index: string;
  readonly inbox: PackInbox;
  #start!: Work;
  #current!: Work;
  #isHalfWritten = false;

  /** `scope` outlasts the task's, for the last checkpoint's sake. `trial` is sent in the worktree's place, one way. */
  constructor(
    { session, spec }: Attempt,
    scope: Scope,
    readonly trial?: Worktree,
  ) {
    const worktree = trial ?? session.state.tasks.get(spec.id)?.worktree;
    if (!worktree) throw new OmaError("a task on a runner needs a worktree");
    const folder = openWorkFolder(worktree.path, gitsOf(session, scope, worktree.path));
    if (!folder) throw new LostWorktree(worktree);
    const aborter = new AbortController();
    scope.onStop(() => aborter.abort());
    this.worktree = worktree;
    this.folder = folder;
    this.repository = { cwd: folder.path, variables: session.site.variables, signal: aborter.signal };
    // One name for all of a task's jobs, so that the next clears what a crash has left.
    this.scratch = join(folder.gitFolder, "oma-remote");
    this.index = join(this.scratch, "index");
    this.inbox = new PackInbox(join(this.scratch, "incoming.pack"), MAX_PACK_BYTES);
    this.dispose();
    mkdirSync(this.scratch, PRIVATE_FOLDER);
  }

  startAt(work: Work): void {
    this.#start = this.#current = work;
  }

  /** Takes the pack in the inbox, and changes nothing but the worktree's files and the task's branch. */
  async receive({ head, tree }: Work): Promise<void> {
    if (this.trial) return this.inbox.clear();
    const git = this.folder.plain;
    // `--strict` refuses broken objects, and trees that hold `.git` or `..`.
    await this.inbox.handTo(this.repository, ["unpack-objects", "-q", "--strict"]);
    if (tree !== this.#current.tree) await this.#writeFiles(tree);
    if (head === this.#current.head) return;
    // Of work that has left the commit it was given, the files count and the commits do not.
    const tip = (await isAncestor(git, this.#start.head, head)) ? head : this.#start.head;
    await git.run(["update-ref", `refs/heads/${this.worktree.branch}`, tip, this.#current.head]);
    this.#current = { head: tip, tree };
    await git.run(["read-tree", "--reset", tip]);
  }

  dispose(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  async #writeFiles(tree: string): Promise<void> {
    const { head, tree: earlier } = this.#current;
    await refuseHugeFiles(this.folder.plain, earlier, tree);
    const git = this.folder.supervised.with({ GIT_INDEX_FILE: this.index });
    try {
      // Without this, a file that has only a new time would count as changed by a person.
      if (this.#current === this.#start) await git.exit(["update-index", "-q", "--refresh"]);
      // A merge refuses to write over what a person has changed in the worktree meanwhile.
      await git.run(["read-tree", "-u", ...(this.#isHalfWritten ? ["--reset"] : ["-m", earlier]), tree]);
    } catch (error) {
      this.#isHalfWritten ||= error instanceof GitFailure && error.stop !== undefined;
      throw new OmaError(`${errorMessage(error)} (the files are in git's tree ${tree})`);
    }
    this.#isHalfWritten = false;
    this.#current = { head, tree };
  }
}

async function refuseHugeFiles(git: Git, earlier: string, tree: string): Promise<void> {
  const changes = await git.list(["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", earlier, tree]);
  const entries = changes.filter((_, index) => index % 2 === 0).map((change) => change.split(" "));
  const files = entries.filter(([, mode]) => mode !== GITLINK_MODE).map(([, , , id = ""]) => id);
  const bytes = (await describeObjects(git, files, "%(objectsize)")).reduce((sum, size) => sum + Number(size), 0);
  if (Number.isNaN(bytes)) throw new OmaError("a checkpoint lacked some of its files");
  if (bytes > MAX_CHANGED_BYTES) throw new OmaError(`a checkpoint changed more than ${MAX_CHANGED_BYTES / 2 ** 30} GB`);
}

/** One line for each id: in `format`, or `ID missing`. */
export async function describeObjects(git: Git, ids: string[], format: string): Promise<string[]> {
  if (ids.length === 0) return [];
  return (await git.run(["cat-file", `--batch-check=${format}`], `${ids.join("\n")}\n`)).split("\n");
}
