import { appendFileSync, copyFileSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Variables } from "../../process/environment";
import type { Git } from "../../tasks/git/git";
import { plainGit } from "../../tasks/git/plain-git";
import type { CheckoutDescription } from "../link/to-host";
import { GIT_PATIENCE_MS, PackInbox, type Repository, type Snapshot } from "../packs";
import type { HistoryCache } from "./history-cache";

const SHA256_LENGTH = 64;

/** The task's files on the host, in a repository that lasts as long as the job. */
export class HostCheckout {
  readonly path: string;
  readonly inbox: PackInbox;
  /** git's own folder lies apart from the files, so that checkpoints go on if an agent removes `.git`. */
  readonly repository: Repository;
  readonly #git: Git;
  /** With an index of its own, so that a snapshot never meets the agent's git. */
  readonly #filesGit: Git;
  /** What setup and checks have made, each with its size and time. A file that changes again is work. */
  #byProducts = new Map<string, string>();

  constructor(
    readonly scratch: string,
    readonly description: CheckoutDescription,
    readonly cache: HistoryCache,
    variables: Variables,
  ) {
    this.path = join(scratch, "work");
    this.inbox = new PackInbox(join(scratch, "incoming.pack"));
    this.repository = { cwd: join(scratch, "git"), variables };
    // The host has no way to the project's LFS server, so such files stay pointers.
    const git = plainGit({ ...variables, GIT_LFS_SKIP_SMUDGE: "1" }, this.path, { patienceMs: GIT_PATIENCE_MS });
    this.#git = git.with({ GIT_DIR: this.repository.cwd, GIT_WORK_TREE: this.path });
    this.#filesGit = this.#git.with({ GIT_INDEX_FILE: join(scratch, "index") });
  }

  async create(): Promise<void> {
    const { head, shallow, author, branch } = this.description;
    const folder = this.repository.cwd;
    const format = head.length === SHA256_LENGTH ? ["--object-format=sha256"] : [];
    mkdirSync(this.path);
    await this.#git
      .with({ GIT_DIR: undefined, GIT_WORK_TREE: undefined })
      .run(["init", "--quiet", "--template=", `--initial-branch=${branch}`, `--separate-git-dir=${folder}`, ...format]);
    writeFileSync(join(folder, "objects", "info", "alternates"), `${this.cache.objects}\n`);
    if (shallow.length > 0) writeFileSync(join(folder, "shallow"), `${shallow.join("\n")}\n`);
    appendFileSync(join(folder, "config"), `[user]\nname = ${quoted(author.name)}\nemail = ${quoted(author.email)}\n`);
  }

  async takeHistory(): Promise<void> {
    await this.inbox.handTo(this.repository, ["index-pack", "--stdin"]);
    this.cache.adopt(join(this.repository.cwd, "objects", "pack"), this.description.head);
  }

  async takeFiles(): Promise<void> {
    const { head, tree } = this.description;
    await this.inbox.handTo(this.repository, ["unpack-objects", "-q"]);
    await Promise.all([
      this.#git.run(["update-ref", "HEAD", head]),
      this.#filesGit.run(["read-tree", "--reset", "-u", tree]),
    ]);
    copyFileSync(join(this.scratch, "index"), join(this.repository.cwd, "index"));
    await this.#git.run(["read-tree", "--reset", head]);
  }

  async snapshot(): Promise<Snapshot> {
    // The commit comes first, so that the files are never older than it.
    const [head, forced] = await Promise.all([
      this.#git.run(["rev-parse", "--verify", "HEAD"]).catch(() => this.description.head),
      listPaths(this.#git, ["--cached", "--ignored"]),
    ]);
    await this.#filesGit.run(["add", "--update"]);
    const made = (await this.#listUntracked()).filter((path) => this.#byProducts.get(path) !== this.#stampOf(path));
    const added = Buffer.from([...made, ...forced].map((path) => `${path}\0`).join(""), "latin1");
    if (added.length > 0)
      await this.#filesGit.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], added);
    return { head, tree: await this.#filesGit.run(["write-tree"]) };
  }

  /** Call it after setup or checks, before which there was a snapshot. */
  async noteByProducts(): Promise<void> {
    this.#byProducts = new Map((await this.#listUntracked()).map((path) => [path, this.#stampOf(path)]));
  }

  /** git lists a repository that an agent has made inside the checkout as a folder. Its files are work too. */
  async #listUntracked(): Promise<string[]> {
    const paths = await listPaths(this.#filesGit, ["--others"]);
    const nested = paths.filter((path) => path.endsWith("/"));
    const files = paths.filter((path) => !path.endsWith("/"));
    for (const folder of nested) {
      const git = this.#git.at(String(this.#fullPath(folder))).with({ GIT_DIR: undefined, GIT_WORK_TREE: undefined });
      for (const path of await listPaths(git, ["--cached", "--others"])) files.push(folder + path);
    }
    return files;
  }

  #stampOf(path: string): string {
    const stats = lstatSync(this.#fullPath(path), { throwIfNoEntry: false });
    return `${stats?.size} ${stats?.mtimeMs}`;
  }

  #fullPath(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.path}/`), Buffer.from(path, "latin1")]);
  }
}

/** As Latin-1, which gives back the very bytes of a name that is not UTF-8. */
async function listPaths(git: Git, options: string[]): Promise<string[]> {
  const output = await git.bytes(["ls-files", "-z", "--exclude-standard", ...options]);
  return output.toString("latin1").split("\0").filter(Boolean);
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&")}"`;
}
