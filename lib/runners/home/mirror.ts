import { createHash } from "node:crypto";
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import { errorMessage, OmaError } from "../../errors";
import type { Worktree } from "../../journal/worktrees";
import type { Scope } from "../../session/scope";
import { type Git, GitFailure } from "../../tasks/git/git";
import { plainGit } from "../../tasks/git/plain-git";
import { isAncestor, withIdentity } from "../../tasks/git/repository";
import { supervisedGit } from "../../tasks/git/supervised-git";
import type { Attempt } from "../../tasks/run/attempt";
import type { Link } from "../link/link";
import type { CheckoutDescription } from "../link/to-host";
import { PackInbox, type Repository, type Snapshot, sendPack } from "../packs";

const MAX_PACK_BYTES = 2 ** 30;
/** A small pack can hold huge files, so their size is looked at before any is written. */
const MAX_CHANGED_BYTES = 2 ** 32;
const SUBMODULE_MODE = "160000";

/** The task's worktree at home: the source of a job's files, and then a mirror of them. */
export class Mirror {
  readonly inbox: PackInbox;
  readonly #cwd: string;
  readonly #worktree: Worktree;
  readonly #repository: Repository;
  readonly #git: Git;
  /** For the worktree's files, with an index that holds them all. The worktree's own index stays as a user expects it. */
  readonly #filesGit: Git;
  readonly #index: string;
  #sent!: CheckoutDescription;
  #current!: Snapshot;
  #isHalfWritten = false;

  /** `scope` outlasts the task's, for the sake of the last checkpoint. */
  constructor({ session, spec, cwd }: Attempt, marker: string, scope: Scope) {
    const { worktree } = session.state.tasks.get(spec.id) ?? {};
    if (!worktree) throw new OmaError("a task on a runner needs a worktree");
    const aborter = new AbortController();
    scope.onStop(() => aborter.abort());
    this.#cwd = cwd;
    this.#worktree = worktree;
    this.#index = join(session.folder, `${marker}.index`);
    this.inbox = new PackInbox(join(session.folder, `${marker}.pack`), MAX_PACK_BYTES);
    this.#repository = { cwd: worktree.path, variables: session.site.variables, signal: aborter.signal };
    this.#git = plainGit(session.site.variables, worktree.path, { scope });
    this.#filesGit = supervisedGit({ session, scope }, worktree.path).with({ GIT_INDEX_FILE: this.#index });
  }

  async describe(): Promise<CheckoutDescription> {
    const { path, branch, repository } = this.#worktree;
    const [places, promisors, author] = await Promise.all([
      this.#git.run(["rev-parse", "HEAD", "--git-path", "index", "--git-path", "shallow"]),
      this.#git.find(["config", "--get-regexp", "^(extensions[.]partialclone|remote[.].*[.]promisor)$"]),
      findAuthor(this.#git),
    ]);
    const [head = "", index = "", shallowFile = ""] = places.split("\n");
    copyFileSync(resolve(path, index), this.#index);
    // No step runs in this worktree, so the only ignored files in it are those of `copy`.
    await this.#filesGit.run(["add", "--all", "--force"]);
    const tree = await this.#git.with({ GIT_INDEX_FILE: this.#index }).run(["write-tree"]);

    // A partial clone has the files of no other commit.
    const shallow = promisors === undefined ? linesIfAny(resolve(path, shallowFile)) : [head];
    const identity = JSON.stringify([hostname(), repository, shallow]);
    const key = createHash("sha256").update(identity).digest("hex").slice(0, 32);
    const prefix = relative(path, this.#cwd).replaceAll(sep, "/");
    this.#sent = { head, tree, key, branch, prefix, shallow, author };
    this.#current = { head, tree };
    return this.#sent;
  }

  /** The history goes apart from the files, because the host keeps it, and files such as `.env` must not stay there. */
  async send(link: Link, haves: string[]): Promise<void> {
    const { head, tree, shallow } = this.#sent;
    const pack = async (content: "history" | "files", revisions: string[]): Promise<void> => {
      await sendPack(this.#repository, revisions, (piece) => link.send(piece));
      await link.send({ type: "packed", content });
    };
    if (!haves.includes(head)) {
      const answers = haves.length > 0 ? await this.#describeObjects(haves, "%(objecttype) %(objectname)") : [];
      const common = answers.filter((line) => line.startsWith("commit ")).map((line) => line.replace("commit ", "^"));
      await pack("history", [...shallow.map((commit) => `--shallow ${commit}`), head, ...common]);
    }
    await pack("files", [tree, `^${head}^{tree}`]);
  }

  /** Takes the pack in the inbox, and changes nothing but the worktree's files and the task's branch. */
  async receive({ head, tree }: Snapshot): Promise<void> {
    // `--strict` refuses broken objects, and trees that hold `.git` or `..`.
    await this.inbox.handTo(this.#repository, ["unpack-objects", "-q", "--strict"]);
    if (tree !== this.#current.tree) await this.#writeFiles(tree);
    // Of work that has left the commit it was given, the files count and the commits do not.
    const tip =
      head === this.#current.head || (await isAncestor(this.#git, this.#sent.head, head)) ? head : this.#sent.head;
    if (tip === this.#current.head) return;
    await this.#git.run(["update-ref", `refs/heads/${this.#worktree.branch}`, tip, this.#current.head]);
    this.#current = { head: tip, tree };
    await this.#git.run(["read-tree", "--reset", tip]);
  }

  dispose(): void {
    this.inbox.clear();
    rmSync(this.#index, { force: true });
  }

  async #writeFiles(tree: string): Promise<void> {
    const earlier = this.#current.tree;
    const changes = await this.#git.list(["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=d", earlier, tree]);
    const entries = changes.filter((_, index) => index % 2 === 0).map((change) => change.split(" "));
    const files = entries.filter(([, mode]) => mode !== SUBMODULE_MODE).map(([, , , id = ""]) => id);
    const sizes = await this.#describeObjects(files, "%(objectsize)");
    if (!(sizes.reduce((sum, size) => sum + Number(size), 0) <= MAX_CHANGED_BYTES)) {
      throw new OmaError(`a checkpoint's files were missing, or larger than ${MAX_CHANGED_BYTES / 2 ** 30} GB`);
    }
    try {
      // A merge refuses to write over what a person has changed in the worktree meanwhile.
      await this.#filesGit.run(["read-tree", "-u", ...(this.#isHalfWritten ? ["--reset"] : ["-m", earlier]), tree]);
    } catch (error) {
      this.#isHalfWritten ||= error instanceof GitFailure && error.stop !== undefined;
      throw new OmaError(`${errorMessage(error)} (the files are in git's tree ${tree})`);
    }
    this.#isHalfWritten = false;
    this.#current = { head: this.#current.head, tree };
  }

  async #describeObjects(ids: string[], format: string): Promise<string[]> {
    const input = ids.map((id) => `${id}\n`).join("");
    return (await this.#git.run(["cat-file", `--batch-check=${format}`], input)).split("\n");
  }
}

async function findAuthor(git: Git): Promise<CheckoutDescription["author"]> {
  const [, name = "", email = ""] =
    /^(.*) <(.*)>/.exec(await (await withIdentity(git)).run(["var", "GIT_COMMITTER_IDENT"])) ?? [];
  return { name, email };
}

function linesIfAny(path: string): string[] {
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}
