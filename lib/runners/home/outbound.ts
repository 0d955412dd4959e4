// The task's worktree as a job gets it: its commit, its uncommitted work, and its copies.
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import { startOf } from "../../journal/worktrees";
import type { Variables } from "../../process/environment";
import type { Git } from "../../tasks/git/git";
import { withIdentity } from "../../tasks/git/repository";
import { takeSnapshot } from "../../tasks/git/snapshot";
import { readIfFile, type WorkFolder, withIndexCopy } from "../../tasks/git/work-folder";
import type { Link } from "../link/link";
import type { CheckoutDescription } from "../link/to-host";
import { type PackSite, sendPack, workOf } from "../packs";
import { describeObjects, type Mirror } from "./mirror";

/** Also starts `mirror` at the state that it describes. `cwd` is the task's workspace in the worktree. */
export async function describeCheckout(mirror: Mirror, cwd: string): Promise<CheckoutDescription> {
  const { folder, worktree } = mirror;
  const [places, promisors, author] = await Promise.all([
    folder.plain.run(["rev-parse", "--git-path", "objects", "--git-path", "shallow"]),
    folder.plain.find(["config", "--get-regexp", "^(extensions[.]partialclone|remote[.].*[.]promisor)$"]),
    findAuthor(folder.plain),
  ]);
  const [objects = "", shallowFile = ""] = places.split("\n").map((path) => resolve(folder.path, path));
  const files = await withIndexCopy(folder, async (copy, index) => {
    const snapshot = await takeSnapshot(copy, startOf(worktree));
    const work = await workOf(snapshot, folder.plain, startOf(worktree));
    copyFileSync(index, mirror.index);
    mirror.startAt(work);
    // No step runs in this worktree, so whatever else it holds has come from `copy`.
    const { changes, withheld } = snapshot;
    const hasCopies = changes.ignored.length + withheld.length > 0 || changes.changed.length > snapshot.work.length;
    return { ...work, treeWithCopies: hasCopies ? await storeCopies(copy, mirror.scratch, objects) : undefined };
  });

  // A partial clone has the files of no other commit.
  const shallow = promisors === undefined ? (readIfFile(shallowFile)?.match(/\w+/g) ?? []) : [files.head];
  const identity = JSON.stringify([hostname(), worktree.repository, shallow]);
  const key = createHash("sha256").update(identity).digest("hex").slice(0, 32);
  const prefix = relative(folder.path, cwd).replaceAll(sep, "/");
  return { ...files, key, branch: worktree.branch, prefix, shallow, author };
}

/** The history goes apart from the files, because the host keeps it, and files such as `.env` must not stay there. */
export async function sendCheckout(mirror: Mirror, checkout: CheckoutDescription, link: Link): Promise<void> {
  const { head, tree, treeWithCopies, shallow } = checkout;
  const { commits: haves } = await link.expect("haves");
  const send = async (content: "history" | "files", from: PackSite, revisions: string[]): Promise<void> => {
    await sendPack(from, revisions, (piece) => link.send(piece));
    await link.send({ type: "packed", content });
  };
  if (!haves.includes(head)) {
    const answers = await describeObjects(mirror.folder.plain, haves, "%(objecttype) %(objectname)");
    const common = answers.filter((line) => line.startsWith("commit ")).map((line) => line.replace("commit ", "^"));
    await send("history", mirror.repository, [...shallow.map((commit) => `--shallow ${commit}`), head, ...common]);
  }
  const location = treeWithCopies === undefined ? {} : storeIn(mirror.scratch);
  await send("files", { ...mirror.repository, location }, [tree, treeWithCopies ?? tree, `^${head}^{tree}`]);
}

/** In a store of the job's own, so that the user's repository gains no secret. */
async function storeCopies({ supervised, plain }: WorkFolder, scratch: string, objects: string): Promise<string> {
  mkdirSync(join(scratch, "objects", "info"), { recursive: true });
  writeFileSync(join(scratch, "objects", "info", "alternates"), `${objects}\n`);
  await supervised.with(storeIn(scratch)).run(["add", "--all", "--force"]);
  return plain.with(storeIn(scratch)).run(["write-tree"]);
}

function storeIn(scratch: string): Variables {
  return { GIT_OBJECT_DIRECTORY: join(scratch, "objects") };
}

async function findAuthor(git: Git): Promise<CheckoutDescription["author"]> {
  const identity = await (await withIdentity(git)).run(["var", "GIT_COMMITTER_IDENT"]);
  const [, name = "", email = ""] = /^(.*) <(.*)>/.exec(identity) ?? [];
  return { name, email };
}
