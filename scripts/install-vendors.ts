// Installs the agent CLIs that test/real-vendors runs, at the versions that docs/vendors.md describes.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { findOnPath } from "./tools";

const CLIS = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "@qwen-code/qwen-code": "0.24.4",
  "opencode-ai": "1.19.5",
};

/** Qwen Code needs it. */
const NODE_MAJOR = 22;

const FOLDER = resolve(".cache", "vendors");

/** Returns the folders to put on PATH. */
export function installVendors(): string[] {
  const nodeFolder = installNode();
  npmInstall(FOLDER, CLIS, `${nodeFolder}${delimiter}${process.env.PATH}`);
  return [join(FOLDER, "node_modules", ".bin"), nodeFolder];
}

/** The folder holds no agent CLI, as that of the user's own Node may. */
function installNode(): string {
  const prefix = join(FOLDER, "node");
  const folder = join(prefix, "bin");
  const node = join(folder, "node");
  if (existsSync(node)) return folder;

  rmSync(prefix, { recursive: true, force: true });
  const isRecent = Number.parseInt(process.versions.node, 10) >= NODE_MAJOR;
  if (!isRecent && findOnPath("micromamba")) {
    const source = ["--override-channels", "--channel", "conda-forge", `nodejs=${NODE_MAJOR}`];
    execFileSync("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...source], {
      stdio: ["ignore", 2, 2],
    });
    return folder;
  }
  if (!isRecent) npmInstall(prefix, { node: String(NODE_MAJOR) }, process.env.PATH);
  mkdirSync(folder, { recursive: true });
  symlinkSync(isRecent ? process.execPath : join(prefix, "node_modules", ".bin", "node"), node);
  return folder;
}

function npmInstall(folder: string, dependencies: Record<string, string>, path: string | undefined): void {
  const manifest = JSON.stringify({ private: true, dependencies });
  const stamp = join(folder, "installed.json");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === manifest) return;

  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), manifest);
  // Several of these packages put their binary in place from an install script.
  const options = ["--prefix", folder, "--ignore-scripts=false", "--no-audit", "--no-fund"];
  execFileSync("npm", ["install", ...options], { env: { ...process.env, PATH: path }, stdio: ["ignore", 2, 2] });
  writeFileSync(stamp, manifest);
}
