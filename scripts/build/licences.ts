import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Headers that are compiled into the addon. */
const NATIVE_PACKAGES = ["node_modules/node-addon-api"];
const PACKAGE_FOLDER = /^.*[/\\]node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/;

/** The package has no dependencies because they are bundled, so it must carry their licences itself. */
export function writeLicences(moduleIds: string[]): void {
  const folders = new Set(moduleIds.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
  const notices = [...folders, ...NATIVE_PACKAGES].map(noticeOf).sort();
  const heading = "oma includes code from these packages.\n";
  writeFileSync("dist/THIRD-PARTY-LICENSES.txt", [heading, ...notices].join(`\n${"-".repeat(80)}\n`));
}

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is bundled, but has no licence file`);
  return `${name} ${version} (${license})\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}
