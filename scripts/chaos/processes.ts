// The round's own view of its PID namespace, which shares no code with oma's.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Role } from "./plan";

export interface Process {
  pid: number;
  parent: number;
  role: Role;
  command: string;
  /** It runs under some oma. */
  isSupervised: boolean;
}

/** Empty if the process is gone. */
export function readProc(pid: number, entry: string): string {
  try {
    return readFileSync(`/proc/${pid}/${entry}`, "utf8");
  } catch {
    return "";
  }
}

/** All that live, but for init and this process. */
export function listProcesses(): Process[] {
  const pids = readdirSync("/proc").map(Number);
  return pids.filter((pid) => pid > 1 && pid !== process.pid).flatMap((pid) => describe(pid) ?? []);
}

function describe(pid: number): Process | undefined {
  const [, name, state, parent] = /\((.*)\) (\S) (\d+)/.exec(readProc(pid, "stat")) ?? [];
  if (state === undefined || state === "Z" || state === "X") return undefined;
  const command = readProc(pid, "cmdline").replaceAll("\0", " ").trim();
  const role = name === "oma-keeper" ? "keeper" : command.includes("oma.js") ? "oma" : "agent";
  const isSupervised = readProc(pid, "environ").includes("OMA_EXECUTION_OWNER=");
  return { pid, parent: Number(parent), role, command, isSupervised };
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended meanwhile.
  }
}

/** False if `ms` passed first. */
export async function waitUntil(condition: () => boolean, ms: number): Promise<boolean> {
  const end = Date.now() + ms;
  for (let interval = 10; !condition(); interval = Math.min(interval + 5, 100)) {
    if (Date.now() > end) return false;
    await sleep(interval);
  }
  return true;
}
