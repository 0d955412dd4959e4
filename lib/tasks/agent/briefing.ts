import { formatDuration, formatInstant } from "../../config/time";
import { userMessages } from "../../journal/messages";
import type { TaskSpec } from "../../journal/task-spec";
import { describeCommand } from "../../process/program";
import { readTail } from "../../session/logs";
import type { Attempt } from "../run/attempt";
import type { Failure } from "../run/verdict";
import { describeNeededAnswers } from "./needed-answers";

const FEEDBACK_BYTES = 16 * 1024;

export interface BriefingFacts {
  /** Infinite if there is none. */
  deadline: number;
  /** Whether the agent remembers an earlier run. */
  continues: boolean;
  lastFailure?: Failure;
  handover?: string;
  /** What the agent's shell cannot do. Absent if oma sets no rules for it. */
  limits?: string[];
}

/** The user's words come first and unchanged, so that a leading slash command still works. */
export function brief({ session, spec }: Attempt, facts: BriefingFacts): string {
  const { deadline, continues, handover, limits } = facts;
  const task = session.state.tasks.get(spec.id);
  const { prompt = "", followUp } = spec;
  const messages = continues ? userMessages(task, "queued") : userMessages(task, "queued", "delivered");
  const additions = [continues ? undefined : followUp, ...messages.map(({ text }) => text)];
  const notes = [
    ...additions.map((text) => text && `The user has added:\n${text}`),
    ...(continues ? [] : describeNeededAnswers(session, spec)),
    handover,
    ...describeEarlierWork(spec, facts),
    limits && [...describeAllowed(spec), ...limits].join(" "),
    describeTime(deadline, session.clock.now()),
  ].filter(Boolean);
  const opening = continues ? (followUp ?? prompt) : prompt;
  return notes.length === 0 ? opening : `${opening}\n\n---\n${notes.join("\n\n")}\n`;
}

function describeEarlierWork({ followUp }: TaskSpec, { lastFailure, continues, handover }: BriefingFacts): string[] {
  if (!lastFailure) {
    const wasCutShort = continues && (followUp ?? handover) === undefined;
    return wasCutShort ? ["Your work on this task was cut short. See what is already done, and go on from there."] : [];
  }
  const output = readTail(lastFailure.log, FEEDBACK_BYTES).replaceAll("\0", "").trimEnd();
  return [
    `An earlier attempt at this task failed: ${lastFailure.reason}. Its changes are still in the workspace.`,
    ...(output ? [`The output was:\n${output}`] : []),
  ];
}

/** A rule matches a command as it is written, so the agent needs the spelling. */
function describeAllowed({ checks = [], allow = [] }: TaskSpec): string[] {
  const lines = checks.map(({ command, cwd }) => `\`${describeCommand(command)}\`${cwd ? ` (in ${cwd})` : ""}`);
  return [
    lines.length > 0 && `Your work will be checked with ${lines.join(" and ")}, which you may run yourself.`,
    allow.length > 0 && `You may run ${allow.map((command) => `\`${command}\``).join(", ")}.`,
  ].filter((sentence) => sentence !== false);
}

function describeTime(deadline: number, now: number): string | undefined {
  if (!Number.isFinite(deadline)) return undefined;
  const [left, until] = [formatDuration(deadline - now), formatInstant(deadline)];
  return `Time left: ${left}. At the deadline, ${until}, you will be stopped, so save your work as you go.`;
}
