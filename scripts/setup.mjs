// Makes a fresh clone ready to run; with "prepare", ready to pack. Plain JavaScript, because it installs what runs the
// TypeScript. All output goes to stderr, since people read the stdout of `npm pack`.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";

/** @type {(path: string) => Record<string, { version?: string, optional?: boolean }>} */
const packagesIn = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});

/** @returns {boolean} */
function matchesLockfile() {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional),
  );
}

/**
 * npm runs "prepare" to pack and to install from git, but also after installing a checkout's own dependencies.
 * @returns {boolean}
 */
function onlyInstallsDependencies() {
  const { npm_command: command = "", npm_config_global: global, npm_config_local_prefix: project } = process.env;
  const isThisFolder = project !== undefined && realpathSync(project) === realpathSync(".");
  return isThisFolder && global !== "true" && /^(ci|install)/.test(command);
}

const isPrepare = process.argv[2] === "prepare";
if (!isPrepare || !onlyInstallsDependencies()) {
  const options = { stdio: ["ignore", 2, 2] };
  // An npm that runs this script hands its own flags down.
  const flags = "--include=dev --ignore-scripts --no-audit --no-fund --global=false --location=project --dry-run=false";
  if (!matchesLockfile()) execSync(`npm ci ${flags}`, options);
  for (const script of isPrepare ? ["scripts/build.ts", "scripts/prepare.ts"] : ["scripts/build.ts"]) {
    execFileSync(process.execPath, ["--import", "tsx", script], options);
  }
}
