// Runs shellcheck on every shell script, and actionlint on the workflows.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { tool } from "./tools";

function isShellScript(path: string): boolean {
  return existsSync(path) && (path.endsWith(".sh") || /^#!.*\b(ba)?sh\b/.test(readFileSync(path, "latin1")));
}

const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
const scripts = execFileSync("git", listing, { encoding: "utf8" }).split("\0").filter(isShellScript);
const shellcheck = tool("shellcheck");
const results = [
  spawnSync(shellcheck, scripts, { stdio: "inherit" }),
  spawnSync(tool("actionlint"), ["-shellcheck", shellcheck], { stdio: "inherit" }),
  spawnSync(tool("actionlint"), ["-shellcheck", shellcheck, "examples/github-actions.yml"], { stdio: "inherit" }),
];
if (results.some(({ status }) => status !== 0)) process.exitCode = 1;
