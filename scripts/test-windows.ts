// Runs test/portable against the Windows build, in Windows Node under Wine. Arguments go to vitest.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { errorMessage } from "../lib/errors";
import { crossBuild } from "./build/cross";
import { isCurrent } from "./build/stamp";
import { CACHE, findOnPath } from "./tools";

const TARGET = "win32-x64";
const WORK = resolve(".cache/windows");
const WINE_ENVIRONMENT = {
  ...process.env,
  WINEPREFIX: join(WORK, "wine"),
  WINEARCH: "win64",
  WINEDEBUG: "-all",
  WINEDLLOVERRIDES: "mscoree,mshtml=", // or it offers to download them
  LC_ALL: "C.UTF-8", // Wine reads file names by the locale
};

function need(program: string, advice: string): string {
  const path = findOnPath(program);
  if (!path) throw new Error(`${program} is needed: ${advice}`);
  return path;
}

function windowsNode(): string {
  if (process.env.OMA_WINDOWS_NODE) return resolve(process.env.OMA_WINDOWS_NODE);
  const prefix = join(CACHE, "node-win-64");
  const node = join(prefix, "node.exe");
  if (existsSync(node)) return node;
  const micromamba = need("micromamba", "it fetches Windows Node. Or name a node.exe in OMA_WINDOWS_NODE");
  const source = ["--override-channels", "--channel", "conda-forge", "--platform", "win-64"];
  execFileSync(micromamba, ["create", "--yes", "--quiet", "--prefix", prefix, ...source, "nodejs=20"], {
    stdio: ["ignore", 2, 2],
  });
  return node;
}

/** A copy, because the checkout's own build/ would be loaded first. Its name tests the paths of addon and keeper. */
function stagePackage(): string {
  const root = join(WORK, "paquet installé");
  const binaries = join(root, "prebuilds", TARGET);
  if (!isCurrent(binaries)) {
    console.error(`compiling for ${TARGET}; the first time takes a few minutes`);
    crossBuild(TARGET, binaries);
  }
  for (const name of ["bin", "dist", "policies", "package.json"]) {
    rmSync(join(root, name), { recursive: true, force: true });
    cpSync(name, join(root, name), { recursive: true });
  }
  return root;
}

function wine(program: "wine" | "wineserver", ...args: string[]): void {
  execFileSync(program, args, { env: WINE_ENVIRONMENT, stdio: "ignore" });
}

function startWine(): void {
  const stamp = join(WINE_ENVIRONMENT.WINEPREFIX, "ready");
  if (!existsSync(stamp)) {
    wine("wine", "wineboot", "--init");
    wine("wine", "winecfg", "-v", "win10"); // Node refuses the default, Windows 7
    wine("wineserver", "--wait");
    writeFileSync(stamp, "");
  }
  // Started here, or Wine's services would be children of the first test.
  spawnSync("wineserver", ["--persistent"], { env: WINE_ENVIRONMENT, stdio: "ignore" });
  wine("wine", "wineboot");
}

function runTests(node: string, packageRoot: string): boolean {
  const report = join(WORK, "report.json");
  rmSync(report, { force: true });
  const vitest = join(dirname(require.resolve("vitest/package.json")), "vitest.mjs");
  // Under Wine the tests are bound by the CPU, so more workers than cores would only slow each one down.
  const workers = `--maxWorkers=${availableParallelism()}`;
  const options = ["--project=main", workers, "--reporter=verbose", "--reporter=json", `--outputFile.json=${report}`];
  const command = [process.execPath, vitest, "run", "test/portable/", ...options, ...process.argv.slice(2)];
  const [program = "", ...args] = withFixedAddresses(command);
  const env = { ...WINE_ENVIRONMENT, OMA_TEST_WINE_NODE: node, OMA_TEST_PACKAGE: packageRoot };
  const { status } = spawnSync(program, args, { stdio: "inherit", env });
  const { numPassedTests, numFailedTests } = JSON.parse(readFileSync(report, "utf8"));
  console.log(`${numPassedTests} passed, ${numFailedTests} failed`);
  return status === 0;
}

/**
 * Debian's Wine has no preloader, so a process whose heap happens to cover Windows' shared page fails to start. Docker
 * refuses setarch by default, and the tests then take that chance.
 */
function withFixedAddresses(command: string[]): string[] {
  const isAllowed = spawnSync("setarch", ["--addr-no-randomize", "true"]).status === 0;
  return isAllowed ? ["setarch", "--addr-no-randomize", ...command] : command;
}

function main(): void {
  if (process.platform === "win32") throw new Error('on Windows itself, "npm test" runs these tests');
  for (const program of ["wine", "wineserver"]) need(program, "on Debian, apt-get install wine wine64");
  mkdirSync(WORK, { recursive: true });
  const node = windowsNode();
  const packageRoot = stagePackage();
  try {
    startWine();
    process.exitCode = runTests(node, packageRoot) ? 0 : 1;
  } finally {
    spawnSync("wineserver", ["--kill"], { env: WINE_ENVIRONMENT, stdio: "ignore" }); // of this prefix only
  }
}

try {
  main();
} catch (error) {
  console.error(`test:windows: ${errorMessage(error)}`);
  process.exitCode = 1;
}
