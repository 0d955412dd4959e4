import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { type Host, type Identity, native } from "./native";

/** PROC_PID_INIT_INO in the kernel: the one namespace from which all others are visible. */
const INITIAL_NAMESPACE = "pid:[4026531836]";

/**
 * True only if a Linux PID namespace is provably gone, as after a container's exit. Its number may have been given
 * out again, but then to processes that are all younger than `witness`, which ran in the old one.
 */
export function namespaceHasEnded(namespace: string, witness: Identity, here: Host): boolean {
  if (here.pidNamespace !== INITIAL_NAMESPACE || !native().inspect(1)) return false;
  return !readdirSync("/proc").some((entry) => {
    const found = /^\d+$/.test(entry) ? native().inspect(Number(entry)) : undefined;
    return found && BigInt(found.start) <= BigInt(witness.start) && mayLiveIn(namespace, found.pid);
  });
}

function mayLiveIn(namespace: string, pid: number): boolean {
  try {
    // Another user's namespace link is hidden, but anyone can see whether a process has a second PID.
    if (!/^NSpid:\s+\d+\s+\d/m.test(readFileSync(`/proc/${pid}/status`, "utf8"))) return false;
    return readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
  } catch {
    return native().inspect(pid) !== undefined;
  }
}
