// Why a session must stay, as far as its own journal and folder tell.
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { formatInstant } from "../../config/time";
import type { SessionView } from "../../session/view";

export const TOO_RECENT = "it is too recent";
export const IN_USE = "a command is at work in it";

/** A command that has not got the journal's lock after this long has given up, or died. */
const JOINING_MS = 60_000;

export function reasonToKeep(view: SessionView, before: number): string | undefined {
  const { deadline } = view.state;
  // Cancelled or not: the next command with this id would start a fresh clock.
  const budget =
    deadline && deadline.time > view.now ? `its budget runs until ${formatInstant(deadline.time)}` : undefined;
  return reasonToLeaveAlone(view, before) ?? budget;
}

/** Why not even a part of the session may go. */
export function reasonToLeaveAlone(view: SessionView, before: number): string | undefined {
  const { state } = view;
  if (!state.header || view.liveOwners().length > 0 || isBeingJoined(view)) return IN_USE;
  if (state.lastEventAt > before) return TOO_RECENT;
  if (state.needsUpgrade) return state.needsUpgrade;
  const open = [...state.tasks.values()].find((task) => view.isTaken(task));
  if (open) return `the run of task ${open.spec.id} is open; finish or cancel it`;
  if (view.survivors().length > 0) return 'it records processes that are not confirmed gone; see "oma cleanup"';
  if (state.remoteJobs.size > 0) return 'it records a job on a runner that is not confirmed gone; see "oma cleanup"';
  return undefined;
}

/** A command makes its lock file first, and is in the journal only once it has had the journal's lock. */
export function isBeingJoined({ folder, state }: SessionView): boolean {
  return readdirSync(folder).some((name) => {
    if (!name.endsWith(".lock") || state.owners.has(basename(name, ".lock"))) return false;
    const madeAt = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
    return Date.now() - madeAt < JOINING_MS;
  });
}
