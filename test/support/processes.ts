// Finds a sandbox's processes by the system's own account, which shares no code with oma.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** The living processes that have TEST_SANDBOX set to `root`, or that work in that folder. */
export const processesIn = process.platform === "linux" ? askProcfs : askPsAndLsof;

export function askProcfs(root) {
  return readdirSync("/proc").flatMap((entry) => {
    if (!/^\d+$/.test(entry)) return [];
    try {
      const isOurs =
        isInside(readlinkSync(`/proc/${entry}/cwd`), root) ||
        readFileSync(`/proc/${entry}/environ`, "utf8").includes(`TEST_SANDBOX=${root}\0`);
      if (!isOurs) return [];
      const command = readFileSync(`/proc/${entry}/cmdline`, "utf8").replaceAll("\0", " ").trim();
      return [{ pid: Number(entry), command }];
    } catch {
      return []; // The process is a zombie, is gone, or is another user's.
    }
  });
}

/** For macOS, which hides the environment of its own programs, so that only their folder gives them away. */
export function askPsAndLsof(root) {
  const pids = new Set();
  for (const { pid, command } of ps(process.platform === "darwin" ? "-E" : "e")) {
    if (`${command} `.includes(` TEST_SANDBOX=${root} `)) pids.add(pid);
  }
  for (const [, pid, folder] of output("lsof", "-w", "-d", "cwd", "-Fn").matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)/gm)) {
    if (isInside(folder, root)) pids.add(Number(pid));
  }
  return ps().filter(({ pid }) => pids.has(pid));
}

function ps(...options) {
  const rows = output("ps", "-A", "-ww", ...options, "-o", "pid=,state=,command=").matchAll(/^ *(\d+) +(\S+) +(.*)/gm);
  return [...rows].flatMap(([, pid, state, command]) => (state.startsWith("Z") ? [] : { pid: Number(pid), command }));
}

function output(program, ...words) {
  const { stdout, error } = spawnSync(program, words, { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY });
  if (error) throw error;
  return stdout;
}

function isInside(folder, root) {
  return `${folder}/`.startsWith(`${root}/`);
}
