// The global set-up: every test of a run gets its temporary files in one folder, with no project above it.
import { chmodSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** oma, git and Node each look for one of these in every enclosing folder. */
const PROJECT_MARKS = [".git", ".agents", "package.json"];

export default function useFolderOutsideProjects() {
  const isWindows = process.platform === "win32";
  const usual = isWindows ? [join(process.env.SystemRoot, "Temp")] : ["/tmp", "/var/tmp", "/dev/shm"];
  const folder = mkdtempSync(join(firstOutsideProjects([tmpdir(), ...usual]), "oma-"));
  chmodSync(folder, 0o711); // Some tests run oma as another user.
  process.env[isWindows ? "TEMP" : "TMPDIR"] = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

export function firstOutsideProjects(candidates) {
  const folders = candidates.filter((folder) => existsSync(folder)).map((folder) => realpathSync(folder));
  const free = folders.find((folder) => !markAtOrAbove(folder));
  if (free) return free;
  const marks = [...new Set(folders.map(markAtOrAbove))].join(", ");
  throw new Error(`Set TMPDIR to a folder that is in no project. The tests would take these for their own: ${marks}`);
}

function markAtOrAbove(folder) {
  const mark = PROJECT_MARKS.map((name) => join(folder, name)).find((path) => existsSync(path));
  return mark ?? (dirname(folder) === folder ? undefined : markAtOrAbove(dirname(folder)));
}
