// Makes a fresh clone ready to run. Plain JavaScript, because it installs what runs the TypeScript.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

/** @type {(path: string) => number} */
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") === 0) {
  execSync("npm ci --include=dev --ignore-scripts", { stdio: "inherit" });
}
execSync("node --import tsx scripts/build.ts", { stdio: "inherit" });
