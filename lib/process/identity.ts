import { errorCode, errorMessage, OmaError } from "../errors";
import { compareBoots } from "./boot";
import { namespaceHasEnded } from "./namespace";
import { type Host, type Identity, native, unlessExhausted } from "./native";

/** A process as it is named in the journal and in reports. */
export interface NamedProcess extends Identity {
  command: string;
}

/** `here`: identities can be checked. `ended`: all its processes are gone. `elsewhere`: cannot tell, must not signal. */
export type Reach = "here" | "ended" | "elsewhere";

const MAX_COMMAND_LENGTH = 200;

let host: Host | undefined;

export function thisHost(): Host {
  try {
    host ??= native().host();
    return host;
  } catch (error) {
    throw new OmaError(errorMessage(error));
  }
}

/** Whether a process that was recorded on `recorded` can be looked at from here. */
export function reachOf(recorded: Host, witness: Identity): Reach {
  const here = thisHost();
  const boots = compareBoots(recorded.boot, here.boot);
  if (boots === "different" && recorded.name === here.name) return "ended";
  if (boots !== "same" || isHiddenBySandbox(witness)) return "elsewhere";
  if (recorded.pidNamespace === here.pidNamespace) return "here";
  return namespaceHasEnded(recorded.pidNamespace, witness, here) ? "ended" : "elsewhere";
}

/** A macOS sandbox hides the processes outside it, which must not pass for gone. Only a sandbox hides any there. */
function isHiddenBySandbox({ pid }: Identity): boolean {
  if (process.platform !== "darwin" || native().inspect(pid)) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Whoever holds this PID now. */
export function identify(pid: number): Identity | undefined {
  const found = native().inspect(pid);
  return found && { pid, start: found.start };
}

export function ownIdentity(): Identity {
  const own = identify(process.pid);
  if (!own) throw new OmaError("cannot read this process's own identity");
  return own;
}

export function kill(target: Identity): void {
  native().signal(target, "kill");
}

export function isAlive({ pid, start }: Identity): boolean {
  return native().inspect(pid)?.start === start;
}

export function nameProcess({ pid, start, name }: Identity & { name?: string }): NamedProcess {
  return {
    pid,
    start,
    command: (unlessExhausted(() => native().commandLine(pid)) || name || "").slice(0, MAX_COMMAND_LENGTH),
  };
}

export function selfAndAncestors(): Set<number> {
  const pids = new Set<number>();
  for (let next = native().inspect(process.pid); next && !pids.has(next.pid); next = native().inspect(next.parent)) {
    pids.add(next.pid);
  }
  return pids;
}
