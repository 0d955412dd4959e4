import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { isCurrent, sourcesDigest, stamp } from "./stamp";

export const LOCAL_BUILD = "build/Release";

/** node-gyp writes the path of Node's headers into a Makefile without quoting it. */
const SAFE_FOR_MAKE = /^[\w./@+-]+$/;

/** Compiles the addon and the keeper for this machine, unless that has been done for these sources. */
export function buildNative(): void {
  if (isCurrent(LOCAL_BUILD)) return;
  const digest = sourcesDigest();
  console.error("Compiling the native code");
  const command = [require.resolve("node-gyp/bin/node-gyp.js"), "configure", "build", "--jobs=max", "--loglevel=error"];
  try {
    execFileSync(process.execPath, command, { stdio: "pipe", env: nodeGypEnvironment(), maxBuffer: 2 ** 28 });
  } catch (error) {
    const { stdout, stderr } = error as { stdout?: Buffer; stderr?: Buffer };
    const advice = "If a tool is missing: the build takes Python 3 and a C++17 toolchain.";
    console.error(`${stdout}${stderr}\nThe native build failed, for the reason above. ${advice}`);
    process.exit(1);
  }
  stamp(LOCAL_BUILD, digest);
}

/** Most Node installs ship their headers, which saves node-gyp a download. */
export function nodeGypEnvironment(): NodeJS.ProcessEnv {
  const prefix = dirname(dirname(process.execPath));
  if (!existsSync(join(prefix, "include/node/common.gypi"))) return process.env;
  const needsLink = process.platform !== "win32" && !SAFE_FOR_MAKE.test(prefix);
  return { ...process.env, npm_config_nodedir: needsLink ? temporaryLinkTo(prefix) : prefix };
}

/** The link is in /tmp, because the checkout and TMPDIR may have a space in their paths too. */
function temporaryLinkTo(target: string): string {
  const folder = mkdtempSync("/tmp/oma-headers-");
  process.on("exit", () => rmSync(folder, { recursive: true }));
  symlinkSync(target, join(folder, "node"));
  return join(folder, "node");
}
