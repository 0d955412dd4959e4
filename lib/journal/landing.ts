// The records of landing a task's branch, and what they add up to.
import * as v from "valibot";
import { event, maybe, SKIPPABLE, text } from "./shapes";

const commit = v.pipe(text, v.regex(/^[0-9a-f]{40,64}$/));

export const LANDING_EVENTS = {
  landing: event("landing", {
    ...SKIPPABLE,
    task: text,
    status: v.picklist(["landed", "conflict", "failed", "skipped"]),
    /** The target branch. */
    into: maybe(text),
    /** The task's last commit, once it has landed. */
    tip: maybe(commit),
    /** The commit of the target that holds the work. After a squash, `tip` is not among its ancestors. */
    commit: maybe(commit),
    reason: maybe(text),
    /** The output that explains a failure, as an absolute path: it may lie in another session. */
    log: maybe(text),
    /** The session that was opened for the landing, if the task's own had closed. */
    session: maybe(text),
  }),
};

export type LandingEvent = v.InferOutput<typeof LANDING_EVENTS.landing>;
export type Landing = Omit<LandingEvent, "type" | "at" | "skippable">;

export interface TaskLandings {
  /** What became of the task's present work. The task's next `finish` record clears it. */
  landing?: LandingEvent;
  /** Oldest first. A task that is resumed after it has landed lands again. */
  landings?: LandingEvent[];
}

export function applyToLandings(task: TaskLandings, event: LandingEvent): void {
  task.landing = event;
  task.landings ??= [];
  task.landings.push(event);
}
