// The journal's records. docs/journal.md describes them.

import * as v from "valibot";
import { LANDING_EVENTS } from "./landing";
import { MESSAGE_EVENTS } from "./messages";
import { NESTING_EVENTS } from "./nesting";
import { RACE_EVENTS } from "./races";
import { REMOTE_EVENTS } from "./remote";
import {
  type EventIn,
  event,
  identity,
  maybe,
  number,
  outcome,
  SKIPPABLE,
  stopReason,
  text,
  texts,
  time,
} from "./shapes";
import { SPEND_EVENTS } from "./spend";
import { jobSettings, taskSpec } from "./task-spec";
import { TREE_EVENTS } from "./trees";
import { WORKTREE_EVENTS } from "./worktrees";

export const FORMAT_VERSION = 2;

const deadline = v.object({ time, source: text });

const checkResult = v.object({
  checkId: v.nullable(text),
  command: texts,
  cwd: text,
  startedAt: number,
  finishedAt: number,
  exitCode: number,
});

const SCHEMAS = {
  session: event("session", {
    version: number,
    id: text,
    uid: text,
    root: text,
    deadline: maybe(deadline),
    parent: maybe(text),
  }),
  deadline: event("deadline", { deadline }),
  stop: event("stop", { reason: v.picklist(["timeout", "cancelled"]) }),
  moved: event("moved", { to: text }),

  join: event("join", {
    owner: text,
    process: identity,
    host: v.object({ name: text, boot: text, pidNamespace: text }),
    command: text,
    /** The tree of another oma in which this one runs. */
    within: maybe(text),
  }),
  leave: event("leave", { owner: text, exitCode: maybe(number) }),

  tasks: event("tasks", { owner: maybe(text), settings: jobSettings, specs: v.array(taskSpec) }),
  /** Assigns tasks that are in the session already to another owner. */
  claim: event("claim", { owner: text, tasks: texts }),
  /** New words or settings for a task that keeps its clock. With `redo`, its work is to be done again. */
  amend: event("amend", { task: text, spec: taskSpec, redo: v.boolean() }),
  begin: event("begin", { task: text, run: text, expiresAt: maybe(time) }),
  cancel: event("cancel", { task: text }),
  worked: event("worked", { ...SKIPPABLE, task: text, answer: maybe(text) }),
  backoff: event("backoff", { task: text, ms: number, reason: text }),
  checked: event("checked", { task: text, results: v.array(checkResult), fingerprint: text }),
  finish: event("finish", {
    task: text,
    owner: maybe(text),
    outcome,
    reason: maybe(text),
    stop: maybe(stopReason),
    exitCode: maybe(number),
    answer: maybe(text),
    diffstat: maybe(text),
  }),

  ...TREE_EVENTS,
  ...NESTING_EVENTS,
  ...SPEND_EVENTS,
  ...MESSAGE_EVENTS,
  ...WORKTREE_EVENTS,
  ...LANDING_EVENTS,
  ...RACE_EVENTS,
  ...REMOTE_EVENTS,
};

export type JournalEvent = EventIn<typeof SCHEMAS>;
export type EventOf<Type extends JournalEvent["type"]> = Extract<JournalEvent, { type: Type }>;
/** An event without its time. */
export type Fact = JournalEvent extends infer Event ? (Event extends JournalEvent ? Omit<Event, "at"> : never) : never;
export type Deadline = v.InferOutput<typeof deadline>;
export type CheckResult = v.InferOutput<typeof checkResult>;

const anyRecord = v.object({
  type: v.pipe(text, v.regex(/^[a-z][\w-]{0,39}$/)),
  at: time,
  skippable: maybe(v.boolean()),
});

export type Reading =
  | { kind: "event"; event: JournalEvent }
  /** A record of a later release. */
  | { kind: "unknown"; type: string; isSkippable: boolean }
  | { kind: "damage"; cause: string };

export function readRecord(value: unknown): Reading {
  const type = String((value as { type?: unknown } | null)?.type);
  if (!Object.hasOwn(SCHEMAS, type)) {
    if (v.is(anyRecord, value)) return { kind: "unknown", type, isSkippable: value.skippable === true };
    return { kind: "damage", cause: "not a record" };
  }
  const [issue] = v.safeParse(SCHEMAS[type as keyof typeof SCHEMAS], value, { abortEarly: true }).issues ?? [];
  if (issue) return { kind: "damage", cause: `bad "${v.getDotPath(issue)}" in a ${type} record` };
  return { kind: "event", event: value as JournalEvent };
}
