// Finds the programs that the scripts need, and installs a missing one from conda-forge, outside the checkout.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const CONDA_PACKAGES = {
  zig: "zig=0.15",
  // The LLVM of that zig: an older one cannot parse its C++ headers.
  "clang-tidy-20": "clang-tools=20",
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
  if (existsSync(path)) return path;

  const micromamba = findOnPath("micromamba");
  if (!micromamba) throw new Error(`${name} is needed: put it on PATH, or put micromamba there to have it installed`);
  const options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  execFileSync(micromamba, ["create", ...options, CONDA_PACKAGES[name]], { stdio: ["ignore", 2, 2] });
  return path;
}
