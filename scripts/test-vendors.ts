// Runs test/real-vendors in namespaces of its own: the agent CLIs can reach nothing but the mock model on loopback,
// their /tmp is private, and nothing outlives the run. Arguments go to vitest.
import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, userInfo } from "node:os";
import { delimiter, dirname } from "node:path";
import { installVendors } from "./install-vendors";
import { CACHE } from "./tools";

const NAMESPACES = ["--net", "--pid", "--kill-child", "--mount-proc"];

/** Codex's sandbox leaves folders such as .git in /tmp. The shell stays as process 1, to reap orphans. */
const INIT = `set -e
PATH="$PATH:/usr/sbin:/sbin" ip link set lo up
private=$1; shift
while [ "$1" != -- ]; do mkdir -p "$private\${1#/tmp}"; mount --rbind "$1" "$private\${1#/tmp}"; shift; done; shift
mount --rbind "$private" /tmp
cd "$PWD"
"$@" || exit $?`;

/** Of the folders in `needed`, those under /tmp stay visible. */
function isolated(command: string[], needed: string[] = []): number {
  const { uid, gid } = userInfo();
  // An ordinary user is root only during the set-up: the CLIs behave differently for root.
  const asRoot = uid === 0 ? [] : ["--map-root-user"];
  const asSelf = uid === 0 ? [] : ["unshare", `--map-user=${uid}`, `--map-group=${gid}`];
  const kept = [".", ...needed].map((path) => realpathSync(path)).filter((path) => path.startsWith("/tmp/"));
  const privateTmp = mkdtempSync("/tmp/oma-vendors-");
  const words = [...asRoot, ...NAMESPACES, "sh", "-c", INIT, "sh", privateTmp, ...kept, "--", ...asSelf, ...command];
  const { status } = spawnSync("unshare", words, { stdio: "inherit", env: { ...process.env, TMPDIR: "/tmp" } });
  rmSync(privateTmp, { recursive: true, force: true });
  return status ?? 1;
}

if (process.platform !== "linux" || isolated(["true"]) !== 0) {
  console.error("These tests need Linux, unshare (util-linux 2.38), ip (iproute2), and root or user namespaces.");
  process.exit(1);
}
process.env.OMA_TEST_VENDOR_PATH = installVendors().join(delimiter);
const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--project", "vendors"];
const needed = ["node_modules", CACHE, dirname(process.execPath)];
// Three of the CLIs take several seconds of CPU just to start, and many tests wait out a CLI's retries.
const settings = ["--testTimeout=300000", `--maxWorkers=${2 * availableParallelism()}`];
process.exitCode = isolated([...vitest, ...settings, ...process.argv.slice(2)], needed);
