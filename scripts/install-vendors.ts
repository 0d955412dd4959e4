// Installs the agent CLIs that test/real-vendors runs, at the versions that docs/vendors.md describes.
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHE, findOnPath, installFromConda, npmInstall } from "./tools";

const CLIS = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "@qwen-code/qwen-code": "0.24.4",
  "opencode-ai": "1.19.5",
};

/** Qwen Code needs it. */
const NODE_MAJOR = 22;

const FOLDER = join(CACHE, "vendors");

/** Returns the folders to put on PATH. */
export function installVendors(): string[] {
  const nodeFolder = installNode();
  // Several of these packages put their binary in place from an install script.
  npmInstall(FOLDER, CLIS, { runScripts: true, path: `${nodeFolder}${delimiter}${process.env.PATH}` });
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
    installFromConda(prefix, `nodejs=${NODE_MAJOR}`);
    return folder;
  }
  if (!isRecent) npmInstall(prefix, { node: String(NODE_MAJOR) }, { runScripts: true });
  mkdirSync(folder, { recursive: true });
  symlinkSync(isRecent ? process.execPath : join(prefix, "node_modules", ".bin", "node"), node);
  return folder;
}
