import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isCurrent, sourcesDigest, stamp } from "./stamp";

export const LOCAL_BUILD = "build/Release";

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
    console.error(`${stdout}${stderr}\nThe native build failed. It needs Python 3 and a C++17 toolchain.`);
    process.exit(1);
  }
  stamp(LOCAL_BUILD, digest);
}

/** Most Node installs ship their headers, which saves node-gyp a download. */
export function nodeGypEnvironment(): NodeJS.ProcessEnv {
  const prefix = dirname(dirname(process.execPath));
  const hasHeaders = existsSync(join(prefix, "include/node/common.gypi"));
  return hasHeaders ? { ...process.env, npm_config_nodedir: prefix } : process.env;
}
