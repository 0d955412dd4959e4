// Ties a folder of binaries to the sources that they were made from.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const STAMP = "sources.sha256";

export function sourcesDigest(): string {
  const names = readdirSync("native", { recursive: true, encoding: "utf8" }).filter((name) => /\.(cc|h)$/.test(name));
  const paths = ["binding.gyp", ...names.map((name) => `native/${name.replaceAll("\\", "/")}`).sort()];
  const hash = createHash("sha256");
  for (const path of paths) hash.update(`${path}\0`).update(readFileSync(path));
  return hash.digest("hex");
}

/** `digest` is from before the build, so that an edit made meanwhile is not taken for built. */
export function stamp(folder: string, digest: string): void {
  writeFileSync(join(folder, STAMP), digest);
}

export function isCurrent(folder: string): boolean {
  const path = join(folder, STAMP);
  return existsSync(path) && readFileSync(path, "utf8") === sourcesDigest();
}
