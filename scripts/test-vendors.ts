// Runs test/real-vendors in namespaces of its own: the agent CLIs can reach nothing but the mock model on loopback,
// and nothing outlives the run. Arguments go to vitest.
import { spawnSync } from "node:child_process";
import { userInfo } from "node:os";
import { delimiter } from "node:path";
import { installVendors } from "./install-vendors";

const NAMESPACES = ["--net", "--pid", "--kill-child", "--mount-proc"];

/** The shell stays as process 1, to reap orphans. */
const INIT = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?';

function isolated(command: string[]): number {
  const { uid, gid } = userInfo();
  // An ordinary user is root only while loopback is brought up: the CLIs behave differently for root.
  const asRoot = uid === 0 ? [] : ["--map-root-user"];
  const asSelf = uid === 0 ? [] : ["unshare", `--map-user=${uid}`, `--map-group=${gid}`];
  const words = [...asRoot, ...NAMESPACES, "sh", "-c", INIT, "sh", ...asSelf, ...command];
  return spawnSync("unshare", words, { stdio: "inherit" }).status ?? 1;
}

if (process.platform !== "linux" || isolated(["true"]) !== 0) {
  console.error("These tests need Linux, unshare (util-linux 2.38), ip (iproute2), and root or user namespaces.");
  process.exit(1);
}
process.env.OMA_TEST_VENDOR_PATH = installVendors().join(delimiter);
const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--project", "vendors"];
// Three of the CLIs take several seconds of CPU just to start.
process.exitCode = isolated([...vitest, "--testTimeout=300000", ...process.argv.slice(2)]);
