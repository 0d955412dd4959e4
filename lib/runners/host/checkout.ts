import { appendFileSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Variables } from "../../process/environment";
import type { Git } from "../../tasks/git/git";
import { plainGit } from "../../tasks/git/plain-git";
import { noteByProducts } from "../../tasks/git/side-steps";
import { takeSnapshot } from "../../tasks/git/snapshot";
import { type WorkFolder, withIndexCopy } from "../../tasks/git/work-folder";
import type { CheckoutDescription } from "../link/to-host";
import { GIT_PATIENCE_MS, PackInbox, type PackSite, type Work, workOf } from "../packs";
import type { HistoryCache } from "./history-cache";

const SHA256_LENGTH = 64;

/** The task's files on the host, in a repository that lasts as long as the job. */
export class HostCheckout {
  /** git's own folder lies apart from the files, so that checkpoints go on if an agent removes `.git`. */
  readonly folder: WorkFolder;
  readonly repository: PackSite;
  readonly inbox: PackInbox;
  /** What the agent has written that no checkpoint holds, because git ignores it or it may be secret. */
  leftBehind: string[] = [];
  readonly #git: Git;

  constructor(
    readonly scratch: string,
    readonly description: CheckoutDescription,
    readonly cache: HistoryCache,
    userVariables: Variables,
  ) {
    const [path, gitFolder] = [join(scratch, "work"), join(scratch, "git")];
    // The host has no way to the project's LFS server, so such files stay pointers.
    const git = plainGit({ ...userVariables, GIT_LFS_SKIP_SMUDGE: "1" }, path, { patienceMs: GIT_PATIENCE_MS });
    this.#git = git.with({ GIT_DIR: gitFolder, GIT_WORK_TREE: path });
    this.folder = { path, gitFolder, plain: this.#git, supervised: this.#git, userVariables };
    this.repository = { cwd: scratch, variables: userVariables, location: { GIT_DIR: gitFolder } };
    this.inbox = new PackInbox(join(scratch, "incoming.pack"));
  }

  async create(): Promise<void> {
    const { head, shallow, author, branch } = this.description;
    const { path, gitFolder } = this.folder;
    const format = head.length === SHA256_LENGTH ? ["--object-format=sha256"] : [];
    const options = ["--quiet", "--template=", `--initial-branch=${branch}`, `--separate-git-dir=${gitFolder}`];
    mkdirSync(path);
    await this.#git.with({ GIT_DIR: undefined, GIT_WORK_TREE: undefined }).run(["init", ...options, ...format]);
    writeFileSync(join(gitFolder, "objects", "info", "alternates"), `${this.cache.objects}\n`);
    if (shallow.length > 0) writeFileSync(join(gitFolder, "shallow"), `${shallow.join("\n")}\n`);
    const identity = `[user]\nname = ${quoted(author.name)}\nemail = ${quoted(author.email)}\n`;
    appendFileSync(join(gitFolder, "config"), identity);
  }

  async takeHistory(): Promise<void> {
    await this.inbox.handTo(this.repository, ["index-pack", "--stdin"]);
    this.cache.adopt(join(this.folder.gitFolder, "objects", "pack"), this.description.head);
  }

  /** Leaves the checkout as the worktree is at home: on its commit, with earlier work uncommitted, and with the copies. */
  async takeFiles(): Promise<void> {
    const { head, tree, treeWithCopies } = this.description;
    const index = join(this.scratch, "index");
    await this.inbox.handTo(this.repository, ["unpack-objects", "-q"]);
    await this.#git.run(["update-ref", "HEAD", head]);
    await this.#git.run(["read-tree", "--reset", "-u", tree]);
    copyFileSync(join(this.folder.gitFolder, "index"), index);
    await this.#git.run(["read-tree", "--reset", head]);
    if (treeWithCopies === undefined) return;
    const copy = (): Promise<string> =>
      this.#git.with({ GIT_INDEX_FILE: index }).run(["read-tree", "--reset", "-u", treeWithCopies]);
    await noteByProducts(this.folder, "copy", copy);
  }

  async snapshot(): Promise<Work> {
    const snapshot = await withIndexCopy(this.folder, (copy) => takeSnapshot(copy, this.description.head));
    this.leftBehind = [...snapshot.withheld, ...snapshot.ignored];
    return workOf(snapshot, this.#git, this.description.head);
  }
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&")}"`;
}
