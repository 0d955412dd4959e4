import { closeSync, openSync, readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { tryLock, unlock } from "../../lib/process/file-lock";
import { IN_NAMESPACE } from "../../scripts/namespace";

export { hasNamespaces } from "../../scripts/namespace";

/** Ignores TERM and leaves a daemon, so that only the whole stop path ends it. Makes the file `ready`. */
export const STUBBORN = "trap '' TERM; setsid sleep 600 & : >ready; sleep 600";

const PRELUDE = `
await() { until eval "$1"; do sleep 0.02; done; }
keeper() { grep -lx oma-keeper /proc/[0-9]*/comm 2>/dev/null | cut -d/ -f3; }
sleepers() { grep -azlx '60[0]' /proc/[0-9]*/cmdline 2>/dev/null | wc -l; }
`;

/**
 * Runs a bash script in PID and mount namespaces of its own, and gives the lines that it prints. It has `await
 * CONDITION`, `keeper` (prints PIDs), `sleepers` (counts each `sleep 600`) and $STUBBORN.
 */
export async function isolated(box, script, prefix = []) {
  const command = [...IN_NAMESPACE, ...prefix, "bash", "-c", PRELUDE + script];
  const { stdout, stderr } = await box.spawn(command, { env: { STUBBORN } }).done;
  return { lines: stdout.trimEnd().split("\n"), stderr };
}

export async function freeze(pid) {
  process.kill(pid, "SIGSTOP");
  await expect.poll(() => readFileSync(`/proc/${pid}/status`, "utf8")).toMatch(/^State:\s+T/m);
}

/** For a command of session `s`, so that others can go on using that. */
export async function freezeOutsideLock(box, pid) {
  const release = await holdLock(box.journalPath("s"));
  await freeze(pid);
  release();
}

/** As a command would that was frozen at the worst moment. Returns how to let go before the test ends. */
export async function holdLock(path) {
  const fd = openSync(path, "r");
  onTestFinished(() => closeSync(fd));
  await expect.poll(() => tryLock(fd, "exclusive")).toBe(true);
  return () => unlock(fd);
}

/** Starts a command in session `s`, and resolves once it is running and recorded. */
export async function startStubborn(box, flags = []) {
  const run = box.start(["run", "--session-id", "s", "--grace-seconds", "0.1", ...flags, "sh", "-c", STUBBORN]);
  await box.until("ready");
  await expect.poll(() => box.journal("s").map(({ type }) => type)).toContain("leader");
  return run;
}
