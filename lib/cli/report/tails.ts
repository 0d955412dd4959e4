import { type SessionReport, type StepReport, withSubtasks } from "../../inspect/report";
import { sizeOf } from "../../session/logs";
import { readable } from "../logs/readable";
import { StepLog } from "../logs/step-log";
import { byInterest } from "./wording";

/** These keep the page at a size that a browser opens. */
export const MAX_TAILS = 1000;
const MAX_LINES = 20;
const MAX_LENGTH = 2000;
/** A stream is mostly envelope. */
const STREAM_BYTES = 128 * 1024;

export interface Tails {
  texts: Map<StepReport, string>;
  /** Some steps' logs were left out. */
  isCut: boolean;
}

/** The readable end of each step's log, for the tasks that need a look first. */
export function readTails({ folder, projectSteps, tasks }: SessionReport): Tails {
  const texts = new Map<StepReport, string>();
  const seen = new Set<string>();
  const inOrder = byInterest(tasks).flatMap(withSubtasks);
  // Backwards, so that a log that several steps share goes with the last.
  for (const step of projectSteps.concat(inOrder.flatMap(({ steps }) => steps.toReversed()))) {
    const { log, kind, vendor } = step;
    if (log === null || seen.has(log)) continue;
    if (seen.size === MAX_TAILS) return { texts, isCut: true };
    seen.add(log);
    const text = tailOf(new StepLog(folder, { log, step: kind, vendor: vendor ?? undefined }), sizeOf(log));
    if (text) texts.set(step, text);
  }
  return { texts, isCut: false };
}

function tailOf(log: StepLog, size: number): string {
  const lastBytes = log.isPlain ? 2 * MAX_LENGTH : STREAM_BYTES;
  const entries = [...log.entries({ isOver: true, lastBytes })].flat();
  const endOf = (isStderr: boolean): string => {
    const own = entries.filter(({ type }) => (type === "stderr") === isStderr);
    const whole = own
      .map((entry) => readable(entry))
      .join("")
      .trimEnd();
    const end = whole.slice(-MAX_LENGTH).split("\n").slice(-MAX_LINES).join("\n");
    return end.length < whole.length || (!isStderr && size > lastBytes) ? `…\n${end}` : end;
  };
  return [endOf(false), endOf(true)].filter(Boolean).join("\n");
}
