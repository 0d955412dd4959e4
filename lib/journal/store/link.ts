// The documented path of a store that lives in git's folder.
import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isSameFile } from "../../config/paths";
import { sessionFoldersIn } from "./folders";
import type { Layout } from "./layout";

const IGNORE_FILE = "/executions\n/.gitignore\n";
const EXCLUDE_LINE = "**/.agents/state/executions";
const TARGET_OF_OURS = /[\\/]oma[\\/](projects[\\/].+[\\/])?executions[\\/]?$/;

/** Makes the link if it is missing. oma itself never goes through the link, so a failure here stops nothing. */
export function restoreLink({ root, store, documented, repository }: Layout): void {
  try {
    if (!repository || !existsSync(store) || !existsSync(root) || isSameFile(documented, store)) return;
    // A clone can bring a link that leads anywhere.
    if (isLink(dirname(documented))) return;
    mkdirSync(dirname(documented), { recursive: true });
    hideLink(dirname(documented), repository.commonFolder);
    // Another command may have made the link meanwhile.
    if (targetOfOwnLink(documented) !== undefined && !isSameFile(documented, store)) unlinkSync(documented);
    if (!existsSync(documented)) link(documented, store);
    else if (!isLink(documented)) linkEachSession(documented, store);
  } catch {
    // The project is read-only, or its file system has no links, or another command was quicker.
  }
}

/** Where a link that oma made leads, as it is written. */
export function targetOfOwnLink(path: string): string | undefined {
  const target = isLink(path) ? readlinkSync(path) : "";
  return TARGET_OF_OURS.test(target) ? target : undefined;
}

export function isLink(path: string): boolean {
  return existsSync(dirname(path)) && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true;
}

/** Relative, so that it survives a rename and shows in a container. A junction needs no privilege on Windows. */
export function link(path: string, target: string): void {
  symlinkSync(relative(realpathSync(dirname(path)), target), path, "junction");
}

/** For as long as a real folder has to stay at the documented path. */
function linkEachSession(documented: string, store: string): void {
  for (const folder of sessionFoldersIn(store)) {
    const path = join(documented, basename(folder));
    if (!isLink(path) && !existsSync(path)) link(path, folder);
  }
}

/** Other tools keep state in the same folder, so a `.gitignore` that is theirs is left as it is. */
function hideLink(stateFolder: string, commonFolder: string): void {
  const [ignore, exclude] = [join(stateFolder, ".gitignore"), join(commonFolder, "info", "exclude")];
  if (!existsSync(ignore)) writeFileSync(ignore, IGNORE_FILE, { flag: "wx" });
  if (readFileSync(ignore, "utf8") === IGNORE_FILE) return;
  if (existsSync(exclude) && readFileSync(exclude, "utf8").includes(EXCLUDE_LINE)) return;
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `\n${EXCLUDE_LINE}\n`);
}
