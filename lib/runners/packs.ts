// Git's objects on their way over the link. They are streamed, so memory does not grow with the repository.
import { appendFileSync, createReadStream, rmSync } from "node:fs";
import { OmaError } from "../errors";
import { PRIVATE_FILE } from "../journal/store/locations";
import type { Variables } from "../process/environment";
import { GIT_OPTIONS, GIT_VARIABLES } from "../tasks/git/environment";
import type { Git } from "../tasks/git/git";
import type { Snapshot } from "../tasks/git/snapshot";
import { ask, type Question } from "./ask";

/** For git to go without any output, as it does while it packs a large history. */
export const GIT_PATIENCE_MS = 10 * 60_000;

/** The commit that a checkout is on, and a tree of its files as they are, without by-products. */
export interface Work {
  head: string;
  tree: string;
}

export interface PackSite {
  cwd: string;
  variables: Variables;
  /** git's own variables, for a repository that `cwd` does not lead to. */
  location?: Variables;
  signal?: AbortSignal;
}

export async function workOf({ changes, tree }: Snapshot, git: Git, start: string): Promise<Work> {
  const { head = start } = changes;
  return { head, tree: tree ?? (await git.run(["rev-parse", `${head}^{tree}`])) };
}

/** `revisions` are as `git rev-list` takes them: `^ID` leaves out what the other side has. */
export async function sendPack(
  repository: PackSite,
  revisions: string[],
  send: (message: { type: "pack"; data: string }) => Promise<void>,
): Promise<void> {
  await ask({
    ...gitCommand(repository, ["pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout"]),
    input: `${revisions.join("\n")}\n`,
    onOutput: (piece) => send({ type: "pack", data: piece.toString("base64") }),
  });
}

/** Collects one pack at a time in a file. */
export class PackInbox {
  #bytes = 0;

  constructor(
    readonly path: string,
    readonly maxBytes = Infinity,
  ) {}

  add(data: string): void {
    const piece = Buffer.from(data, "base64");
    this.#bytes += piece.length;
    if (this.#bytes <= this.maxBytes) appendFileSync(this.path, piece, { mode: PRIVATE_FILE });
  }

  /** Gives the pack to a git command as its input. */
  async handTo(repository: PackSite, words: string[]): Promise<void> {
    const input = createReadStream(this.path).on("error", () => {});
    try {
      if (this.#bytes > this.maxBytes) throw new OmaError(`a checkpoint was larger than ${this.maxBytes / 2 ** 20} MB`);
      await ask({ ...gitCommand(repository, words), input });
    } finally {
      input.destroy();
      this.clear();
    }
  }

  clear(): void {
    this.#bytes = 0;
    rmSync(this.path, { force: true });
  }
}

function gitCommand({ cwd, variables, location, signal }: PackSite, words: string[]): Question {
  const argv = ["git", ...GIT_OPTIONS, ...words];
  return { argv, cwd, variables: { ...variables, ...GIT_VARIABLES, ...location }, signal, patienceMs: GIT_PATIENCE_MS };
}
