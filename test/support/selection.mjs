// Picks the test files that a system can run, by what they and their helpers name. No list has to be kept up.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const TESTS = fileURLToPath(new URL("..", import.meta.url));

/** These run on every system, and choose their own cases there. */
const PORTABLE = /^portable\/|^process\/windows-/;
/** These have commands of their own. */
const OTHER_SUITES = /^(install|real-[\w-]+)\//;
/** These helpers name Linux's features only to use them on Linux. */
const PORTABLE_HELPERS = ["support/processes.ts", "support/temp-folder.ts"].map((name) => join(TESTS, name));

/** Linux's files and tools, GNU's options, and fixtures that are compiled against Linux's headers. */
const NEEDS_LINUX = [
  /\/proc\b|\/dev\/(shm|full)\b|LD_PRELOAD/,
  /\b(setsid|unshare|nsenter|prlimit|setpriv|flock|strace|mkfs|bwrap|mount(?= -)|g\+\+)(?!\w)/,
  /"script"|\bsleep infinity\b|\bsed -i\b|\bstat -c\b|\bdate \+%s%N|\/bin\/(true|false|timeout)\b/,
  /\w\.(c|cc|py)["`]/,
];

/** Paths from the package's root. Windows has no `sh`, in which the other tests write their commands. */
export function testFilesFor(platform) {
  const names = readdirSync(TESTS, { recursive: true }).map((name) => name.replaceAll("\\", "/"));
  const canRun = (name) =>
    platform === "linux" || PORTABLE.test(name) || (platform !== "win32" && !needsLinux(join(TESTS, name)));
  return names
    .filter((name) => name.endsWith(".test.ts") && !OTHER_SUITES.test(name) && canRun(name))
    .map((name) => `test/${name}`);
}

function needsLinux(testFile) {
  const files = new Set([testFile]);
  for (const file of files) {
    const text = readFileSync(file, "utf8");
    if (NEEDS_LINUX.some((pattern) => pattern.test(text))) return true;
    for (const [, name] of text.matchAll(/ from "(\.[^"]+)"/g)) {
      const helper = join(dirname(file), `${name}.ts`);
      const isOfTheTests = !relative(TESTS, helper).startsWith("..") && existsSync(helper);
      if (isOfTheTests && !PORTABLE_HELPERS.includes(helper)) files.add(helper);
    }
  }
  return false;
}
