import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** The live processes that work in `root` or have their home there. Zombies show neither. */
export function processesUnder(root) {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const read = (pid, file) => unlessGone(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
  const belongs = (pid) =>
    read(pid, "environ").includes(`HOME=${root}/`) ||
    unlessGone(() => readlinkSync(`/proc/${pid}/cwd`))?.startsWith(`${root}/`);
  return pids.filter(belongs).map((pid) => ({
    command: read(pid, "cmdline").replaceAll("\0", " ").trim(),
    kill: () => unlessGone(() => process.kill(Number(pid), "SIGKILL")),
  }));
}

function unlessGone(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
