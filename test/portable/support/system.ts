// The system under test: this one, or Windows Node under Wine when scripts/test-windows.ts says where that is.
import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";

const { OMA_TEST_WINE_NODE: wineNode, OMA_TEST_PACKAGE: packageRoot = resolve(__dirname, "../../..") } = process.env;

export const UNDER_WINE = wineNode !== undefined;
export const ON_WINDOWS = UNDER_WINE || process.platform === "win32";

/** A path of this machine, as the system under test spells it. */
export function systemPath(path: string): string {
  return UNDER_WINE ? `Z:${path.replaceAll("/", "\\")}` : path;
}

/** What this process starts to get that system's Node. */
export const LAUNCH_NODE = wineNode ? ["wine", wineNode] : [process.execPath];
export const NODE = systemPath(wineNode ?? process.execPath);
export const LAUNCHER = ["prebuilds/win32-x64", "build/Release"]
  .map((folder) => join(packageRoot, folder, "oma-launcher.exe"))
  .findLast((path) => existsSync(path));
export const OMA = systemPath(join(packageRoot, "bin/oma.js"));

export function fixture(name: string): string {
  return systemPath(join(__dirname, "../fixtures", name));
}

/** The command that runs a fixture. */
export function script(name: string, ...args: string[]): string[] {
  return [NODE, fixture(name), ...args];
}

/** The variable that puts `folder`, and Node, first on the PATH. */
export function searchPath(folder: string): Record<string, string> {
  const folders = [folder, dirname(wineNode ?? process.execPath)].map(systemPath);
  return UNDER_WINE ? { WINEPATH: folders.join(";") } : { PATH: [...folders, process.env.PATH].join(delimiter) };
}
