// Phrases that several commands use.
import { formatDuration, formatInstant } from "../config/time";
import type { SessionStatus, TaskStatus } from "../inspect/status";
import type { Session } from "../session/session";
import { oneLine, plural } from "./plain-text";

const MAX_LISTED = 5;
const MAX_COMMAND_LENGTH = 60;

/** `2 processes: 41 (sleep 30), 42 (node server.js)`. A remote job has the PID 0. */
export function describeProcesses(processes: { pid: number; command: string }[]): string {
  const listed = processes
    .slice(0, MAX_LISTED)
    .map(({ pid, command }) =>
      pid === 0 ? oneLine(command) : `${pid} (${oneLine(command).slice(0, MAX_COMMAND_LENGTH)})`,
    );
  return `${plural(processes.length, "process")}: ${listed.join(", ")}${processes.length > MAX_LISTED ? ", …" : ""}`;
}

/** What a task's commands left behind, in up to two notes. */
export function describeRemains({ leftovers, spared }: Pick<TaskStatus, "leftovers" | "spared">): string[] {
  return [
    ...(leftovers.length > 0 ? [`stopped what it left running, ${describeProcesses(leftovers)}`] : []),
    ...(spared.length > 0 ? [`spared ${describeProcesses(spared)}`] : []),
  ];
}

/** One line, or none. */
export function describeSurvivors({ survivors }: SessionStatus): string[] {
  return survivors.length > 0 ? [`Not confirmed gone, ${describeProcesses(survivors)}; see "oma cleanup"`] : [];
}

export function describeBudget(session: Session): string {
  const { deadline } = session.scope;
  const left = formatDuration(deadline - session.clock.now());
  return `session ${session.id}, ${Number.isFinite(deadline) ? `deadline ${formatInstant(deadline)} (in ${left})` : "no deadline"}`;
}
