// What to type in order to go on. Every line given here must work as it stands.
import { basename, dirname, join } from "node:path";
import { type CallSite, locateSite } from "../config/call-site";
import { awaitsLanding } from "../inspect/landing";
import type { SessionState, TaskRecord } from "../journal/state";
import { holdsSession, lookForSession } from "../journal/store/locations";
import { describeCommand } from "../process/program";
import { type SessionView, viewSession } from "../session/view";
import { attemptLimit, hasRunOutOfTime } from "../tasks/resume/decisions";

const SUGGESTED_SECONDS = 1800;
/** Leaves room in a session id for the number of its round. */
const MAX_STEM_LENGTH = 20;
const MAX_PLAIN_ID_BYTES = 90;

type Caller = Pick<CallSite, "cwd" | "variables">;

/** `To go on: COMMAND`. Nothing if a resume would have nothing to run. */
export function describeWayForward(found: SessionView, caller: Caller): string | undefined {
  const view = latestContinuation(found);
  const tasks = [...view.state.tasks.values()].filter((task) => isResumable(view, task));
  if (view.state.needsUpgrade) return undefined;
  if (tasks.length === 0) return describeLandingAgain(view, caller);

  // The line repeats the session's caps, and no agent can start under a cap of 0.
  if (Object.values(view.state.givenCaps).includes(0)) return undefined;
  const isFresh = needsFreshBudget(view, tasks);
  const named = tasks.some(({ spec }) => spec.manual) ? tasks.map(({ spec }) => spec.id) : [];
  const flags = isFresh ? freshBudgetFlags(view) : named.length > 0 ? [] : attemptFlags(tasks);
  const words = ["oma", "agent", "resume", basename(view.folder), ...named, ...flags, ...projectFlags(view, caller)];
  return `To go on${isFresh ? describeCondition(view, caller) : ""}: ${describeCommand(words)}`;
}

/** For a job whose tasks have all completed, but have not all landed. */
function describeLandingAgain(view: SessionView, caller: Caller): string | undefined {
  const unlanded = [...view.state.tasks.values()].filter(awaitsLanding);
  if (unlanded.length === 0) return undefined;
  const flags = unlanded.some(({ landing }) => landing?.status === "conflict") ? ["--on-conflict", "agent"] : [];
  const words = ["oma", "agent", "land", basename(view.folder), ...flags, ...projectFlags(view, caller)];
  return `To go on: ${describeCommand(words)}`;
}

export function latestContinuation(view: SessionView): SessionView {
  const seen = new Set<string>();
  let latest = view;
  while (latest.state.movedTo !== undefined && !seen.has(latest.folder)) {
    seen.add(latest.folder);
    const next = join(dirname(latest.folder), latest.state.movedTo);
    if (holdsSession(next)) latest = viewSession(next);
  }
  return latest;
}

function isResumable(view: SessionView, task: TaskRecord): boolean {
  const { prompt, run, subtaskOf } = task.spec;
  if (subtaskOf !== undefined) return false;
  return task.finish?.outcome !== "completed" && !view.isTaken(task) && (prompt ?? run) !== undefined;
}

function needsFreshBudget({ closure, state, now }: SessionView, tasks: TaskRecord[]): boolean {
  const left = (state.deadline?.time ?? Infinity) - now;
  const isOutOfTime = (task: TaskRecord): boolean =>
    hasRunOutOfTime(task, now) ||
    task.finish?.stop === "reserve" ||
    (task.finish?.stop === "usage-limit" && left < Infinity) ||
    left <= (task.spec.reserveMs ?? 0);
  return closure !== undefined || state.capped !== undefined || tasks.some(isOutOfTime);
}

function freshBudgetFlags({ folder, state }: SessionView): string[] {
  const { header, deadline } = state;
  const seconds = header && deadline ? Math.max(1, Math.round((deadline.time - header.at) / 1000)) : SUGGESTED_SECONDS;
  return ["--as", state.movedTo ?? nextRoundOf(folder), "--timeout-seconds", String(seconds), ...capFlags(state)];
}

/** The new session would inherit these caps anyway, but the line shows what it may spend. */
function capFlags({ givenCaps: { costUsd, tokens } }: SessionState): string[] {
  return [
    ...(costUsd === undefined ? [] : ["--max-cost", String(costUsd)]),
    ...(tokens === undefined ? [] : ["--max-tokens", String(tokens)]),
  ];
}

/** `nightly-r2` after `nightly`, or the first later round that is free. */
function nextRoundOf(folder: string): string {
  const id = basename(folder);
  const [, whole = id, last = "1"] = /^(.*)-r(\d{1,6})$/.exec(id) ?? [];
  const stem = Buffer.byteLength(whole) > MAX_PLAIN_ID_BYTES ? [...whole].slice(0, MAX_STEM_LENGTH).join("") : whole;
  let round = Number(last) + 1;
  while (holdsSession(join(dirname(folder), `${stem}-r${round}`))) round++;
  return `${stem}-r${round}`;
}

/** Lets a task that has used up its attempts have as many again as it had at first. */
function attemptFlags(tasks: TaskRecord[]): string[] {
  if (tasks.every(({ spec, attempts, worked }) => worked || attempts < attemptLimit(spec, {}))) return [];
  const needed = tasks.reduce((most, { spec, attempts }) => Math.max(most, attempts + (spec.retries ?? 0) + 1), 0);
  return ["--max-attempts", String(needed)];
}

function projectFlags({ folder, state }: SessionView, { cwd, variables }: Caller): string[] {
  const isFoundFromHere = lookForSession(locateSite(cwd, variables), basename(folder)) === folder;
  return isFoundFromHere || !state.header ? [] : ["--project-root", state.header.root];
}

/** A deadline that is an instant would close the new session too. */
function describeCondition({ state: { deadline }, now }: SessionView, { variables }: Caller): string {
  if (!deadline || deadline.time > now) return "";
  if (deadline.source === "session.execution.deadline") return ", once session.execution.deadline is later";
  const isInherited = deadline.source === "OMA_EXECUTION_DEADLINE" && variables.OMA_EXECUTION_DEADLINE;
  return isInherited ? ", once OMA_EXECUTION_DEADLINE is unset" : "";
}
