// Finds the programs that the scripts need, and installs a missing one from conda-forge, outside the checkout.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const CONDA_PACKAGES = {
  zig: "zig=0.15",
  // From 22 on, it skips system headers, which makes it several times faster.
  "clang-tidy-22": "clang-tools=22",
  pwsh: "powershell=7",
  actionlint: "actionlint",
  shellcheck: "shellcheck",
} as const;

export const CACHE: string = process.env.OMA_BUILD_CACHE ?? join(homedir(), ".cache", "oma-build");

export function findOnPath(name: string): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
}

export function tool(name: keyof typeof CONDA_PACKAGES): string {
  const prefix = join(CACHE, name);
  const path = findOnPath(name) ?? join(prefix, "bin", name);
  if (!existsSync(path)) installFromConda(prefix, CONDA_PACKAGES[name]);
  return path;
}

export function installFromConda(prefix: string, ...specs: string[]): void {
  const micromamba = findOnPath("micromamba");
  if (!micromamba)
    throw new Error(`${specs.join(", ")} is needed: put it on PATH, or put micromamba there to have it installed`);
  const options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  execFileSync(micromamba, ["create", ...options, ...specs], { stdio: ["ignore", 2, 2] });
}

/** Does nothing if the folder already holds just these. */
export function npmInstall(
  folder: string,
  dependencies: Record<string, string>,
  { runScripts, path = process.env.PATH }: { runScripts: boolean; path?: string },
): void {
  const manifest = JSON.stringify({ private: true, dependencies });
  const stamp = join(folder, "installed.json");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === manifest) return;

  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), manifest);
  const options = ["--prefix", folder, `--ignore-scripts=${!runScripts}`, "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...options], { env: { ...process.env, PATH: path }, stdio: ["ignore", 2, 2] });
  writeFileSync(stamp, manifest);
}
