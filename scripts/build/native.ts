import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const STAMP = "build/Release/built";

/** Compiles the addon and the keeper, unless they are newer than all their sources. */
export function buildNative(): void {
  const sources = readdirSync("native", { recursive: true, encoding: "utf8" }).map((name) => join("native", name));
  const built = existsSync(STAMP) ? statSync(STAMP).mtimeMs : 0;
  if (["binding.gyp", ...sources].every((path) => statSync(path).mtimeMs < built)) return;

  const nodeGyp = require.resolve("node-gyp/bin/node-gyp.js");
  const options = ["--jobs=max", "--loglevel=error", ...localHeaders()];
  execFileSync(process.execPath, [nodeGyp, "configure", "build", ...options], {
    stdio: "inherit",
    env: { ...process.env, MAKEFLAGS: "--silent" },
  });
  writeFileSync(STAMP, "");
}

/** Most Node installs ship their headers, which saves node-gyp a download. */
function localHeaders(): string[] {
  const prefix = dirname(dirname(process.execPath));
  return existsSync(join(prefix, "include/node/common.gypi")) ? [`--nodedir=${prefix}`] : [];
}
