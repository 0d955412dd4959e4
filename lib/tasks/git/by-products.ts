// Tells the agent's work from by-products: what `copy`, setup, checks and the checkout itself have written.
import { createHash } from "node:crypto";
import { readlinkSync } from "node:fs";
import type { Change } from "./changes";
import { type ByProduct, isDuring, type Notes, readNotes } from "./notes";
import { filesAt, type GitPath, isGitFolder, onDisk, statsOf, withParents } from "./paths";
import type { WorkFolder } from "./work-folder";

/** A server that setup has started goes on writing these while the agent works. */
const SERVERS_FILE = /[.](log|out|err|pid)$/;

/** The by-products of a worktree, at one moment. One that the agent has written to since is the agent's work. */
export class ByProducts {
  readonly #root: string;
  readonly #notes: Notes;
  readonly #untouched = new Map<GitPath, ByProduct>();
  readonly #ignored: Set<GitPath>;
  readonly #workBefore?: Set<GitPath>;

  constructor(folder: WorkFolder) {
    this.#root = folder.path;
    this.#notes = readNotes(folder);
    this.#ignored = new Set(this.#notes.ignored);
    this.#workBefore = this.#notes.workBefore && new Set(this.#notes.workBefore);
    for (const one of this.#notes.byProducts) {
      const isServersOwn = one.origin === "server" && !one.entry && SERVERS_FILE.test(one.path);
      if (isServersOwn || one.stamp === stampOf(this.#root, one.path)) this.#untouched.set(one.path, one);
    }
  }

  untouched(): ByProduct[] {
    return [...this.#untouched.values()];
  }

  /** Files that may hold the user's secrets, and in which the agent has since written. */
  editedSecrets(): ByProduct[] {
    return this.#notes.byProducts.filter(
      ({ path, origin, entry }) =>
        !entry && !this.#untouched.has(path) && (origin === "copy" || /(^|\/)\.env(\.local)?$/.test(path)),
    );
  }

  includes(change: Change): boolean {
    const before = this.#workBefore;
    // A step is running, or oma died in one, so what is new since it began is presumed to be the step's.
    if (before && ![...withParents(change.path)].some((path) => before.has(path))) return true;
    return this.#untouched.has(change.path) || this.#isUnnoted(change);
  }

  /** Whether `prune` may delete it: it is known to be a by-product, and not merely presumed one. */
  isDisposable(change: Change): boolean {
    const origin = this.#untouched.get(change.path)?.origin;
    return origin === undefined ? this.#isUnnoted(change) : origin !== "unknown";
  }

  isUntouched(path: GitPath): boolean {
    return this.#untouched.has(path);
  }

  isNotedAsIgnored(path: GitPath): boolean {
    return this.#ignored.has(path) || this.#untouched.has(path);
  }

  /** For a file that was ignored when it was made. A folder such as node_modules is too big to stamp at each step. */
  includesIgnored(file: GitPath): boolean {
    if (this.#untouched.has(file)) return true;
    const stats = [...withParents(file)].some((path) => this.#ignored.has(path)) && statsOf(this.#root, file);
    if (!stats) return false;
    // A package manager links files from its store, which were born earlier and gain links later.
    const isLinked = stats.nlink > 1n && stats.mtimeMs < (this.#notes.periods[0]?.[1] ?? 0);
    const times = [stats.ctimeMs, stats.birthtimeMs || stats.ctimeMs];
    return isLinked || times.every((time) => this.#notes.periods.some((period) => isDuring(period, time)));
  }

  #isUnnoted({ path, kind, isStaged }: Change): boolean {
    // The agent may have removed the rule by which a by-product was ignored.
    if (kind === "untracked") return this.includesIgnored(path) || isSandboxGuard(this.#root, path);
    // Attributes can make a file differ from its commit as soon as it is checked out.
    const stats = kind === "tracked" && !isStaged ? statsOf(this.#root, path) : undefined;
    return stats?.isFile() === true && isDuring(this.#notes.checkout ?? [0, 0], stats.ctimeMs);
  }
}

/** A vendor's sandbox guards a settings file that does not exist by putting an empty, read-only one in its place. */
function isSandboxGuard(root: string, path: GitPath): boolean {
  const stats = /(^|\/)\./.test(path) ? statsOf(root, path) : undefined;
  return stats?.isFile() === true && stats.size === 0n && (stats.mode & 0o222n) === 0n;
}

/** Changes whenever something writes to the path. */
export function stampOf(root: string, path: GitPath): string {
  const stats = statsOf(root, path);
  if (!stats) return "absent";
  if (stats.isSymbolicLink()) return `link ${readlinkSync(onDisk(root, path), "latin1")}`;
  if (!stats.isDirectory()) return `${stats.mode} ${stats.size} ${stats.mtimeNs}`;
  const hash = createHash("sha256");
  for (const file of filesAt(root, path, isGitFolder)) hash.update(`${file}\0${stampOf(root, file)}\0`);
  return hash.digest("hex");
}
