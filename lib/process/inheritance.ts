// What oma's caller meant a command to inherit. Node resets every ignored signal and raises its limit on open files
// before any script runs, so both are read off the parent process, where Linux shows them. docs/keeper.md has the limits.
import { readFileSync, readlinkSync } from "node:fs";
import { constants } from "node:os";
import { basename } from "node:path";
import type { Variables } from "./environment";
import { unlessExhausted } from "./native";

const { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTTOU } = constants.signals;
const SHELLS = ["sh", "ash", "bash", "busybox", "dash", "ksh", "ksh93", "mksh", "zsh"];
const STANDARD_SIGNALS = Array.from({ length: 31 }, (_, index) => index + 1);

export function inheritedIgnoredSignals(variables: Variables): number[] {
  const ignored = ignoredByParentsChildren();
  // nohup replaces itself with oma, but bash and zsh put the name of the program that they started in `_`.
  return basename(variables._ ?? "") === "nohup" ? [...new Set([SIGHUP, ...ignored])] : ignored;
}

/** Nothing if it is no lower than oma's, or if a different hard limit shows that the limits were set after the fork. */
export function inheritedOpenFilesLimit(): number | undefined {
  const limitsOf = (pid: number): number[] =>
    /^Max open files +(\d+) +(\d+)/m.exec(readAbout(pid, "limits"))?.slice(1).map(Number) ?? [];
  const [soft, hard] = limitsOf(process.ppid);
  return soft !== hard && limitsOf(process.pid)[1] === hard ? soft : undefined;
}

/** Many programs ignore signals for themselves alone. A shell without job control passes on all but bash's own QUIT. */
function ignoredByParentsChildren(): number[] {
  const mask = Number.parseInt(/^SigIgn:\s*\w*(\w{8})$/m.exec(readAbout(process.ppid, "status"))?.[1] ?? "0", 16);
  const isIgnored = (signal: number): boolean => ((mask >>> (signal - 1)) & 1) === 1;
  const ignored = STANDARD_SIGNALS.filter(
    (signal) => isIgnored(signal) && signal !== SIGCHLD && (signal !== SIGQUIT || isIgnored(SIGINT)),
  );
  const passesAllOn = ignored.length > 0 && !isIgnored(SIGTTOU) && isShell(process.ppid);
  return passesAllOn ? ignored : ignored.filter((signal) => signal === SIGHUP);
}

function isShell(pid: number): boolean {
  return SHELLS.includes(basename(unlessExhausted(() => readlinkSync(`/proc/${pid}/exe`)) ?? ""));
}

function readAbout(pid: number, entry: string): string {
  return (process.platform === "linux" && unlessExhausted(() => readFileSync(`/proc/${pid}/${entry}`, "utf8"))) || "";
}
