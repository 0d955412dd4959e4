import { formatDuration, formatInstant } from "../../config/time";
import { readTail } from "../../session/logs";
import type { Failure } from "../run/verdict";

const FEEDBACK_BYTES = 16 * 1024;

export interface BriefingFacts {
  now: number;
  /** Infinite if there is none. */
  deadline: number;
  continues: boolean;
  lastFailure?: Failure;
}

/** The user's prompt comes first and unchanged, so that a leading slash command still works. */
export function brief(prompt: string, { now, deadline, continues, lastFailure }: BriefingFacts): string {
  const notes: string[] = [];
  if (lastFailure) {
    const output = readTail(lastFailure.log, FEEDBACK_BYTES).replaceAll("\0", "").trimEnd();
    notes.push(
      `An earlier attempt at this task failed: ${lastFailure.reason}. Its changes are still in the workspace.`,
    );
    if (output) notes.push(`The output was:\n${output}`);
  } else if (continues) {
    notes.push("Your work on this task was cut short. See what is already done, and go on from there.");
  }
  if (Number.isFinite(deadline)) {
    const [left, until] = [formatDuration(deadline - now), formatInstant(deadline)];
    notes.push(`Time left: ${left}. At the deadline, ${until}, you will be stopped, so save your work as you go.`);
  }
  return notes.length === 0 ? prompt : `${prompt}\n\n---\n${notes.join("\n\n")}\n`;
}
