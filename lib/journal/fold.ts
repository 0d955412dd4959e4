import type { Deadline, EventOf, JournalEvent } from "./events";
import { applyToLandings } from "./landing";
import { applyToMessages, expireMessages, MESSAGE_EVENTS } from "./messages";
import { applyToChildren } from "./nesting";
import { applyToRemoteJobs, REMOTE_EVENTS } from "./remote";
import { applyToSpend, SPEND_EVENTS } from "./spend";
import { emptyState, type SessionState, type TaskRecord } from "./state";
import { applyToTrees, TREE_EVENTS } from "./trees";
import { NO_USAGE } from "./usage";
import { applyToWorktree, WORKTREE_EVENTS } from "./worktrees";

const REOPENED = { cancelRequested: false, begun: undefined, finish: undefined };

export function fold(events: Iterable<JournalEvent>): SessionState {
  const state = emptyState();
  for (const event of events) apply(state, event);
  return state;
}

/** One step of the fold. In place, so that a journal costs as much as it is long. */
export function apply(state: SessionState, event: JournalEvent): void {
  state.lastEventAt = Math.max(state.lastEventAt, event.at);
  const isFirstEnd = event.type === "end" && !state.trees.get(event.tree)?.end;
  const task = "task" in event && event.task !== undefined ? state.tasks.get(event.task) : undefined;
  if (isAmong(TREE_EVENTS, event)) applyToTrees(state, event);
  else if (isAmong(SPEND_EVENTS, event)) applyToSpend(state, task, event);
  else if (isAmong(REMOTE_EVENTS, event)) applyToRemoteJobs(state, task, event);
  else if (task && isAmong(WORKTREE_EVENTS, event)) applyToWorktree(task, event);
  else if (task && isAmong(MESSAGE_EVENTS, event)) applyToMessages(task, event);
  else if (event.type === "child") applyToChildren(state, event);
  else applyToSession(state, event);
  if (task) applyToTask(state, task, event);
  if (isFirstEnd) applyEndToTask(state, event);
}

function isAmong<Type extends JournalEvent["type"]>(
  schemas: Record<Type, unknown>,
  event: JournalEvent,
): event is EventOf<Type> {
  return Object.hasOwn(schemas, event.type);
}

function applyToSession(state: SessionState, event: JournalEvent): void {
  switch (event.type) {
    case "session":
      // Format 1 allows several, and the earliest is the true one.
      if (!state.header || event.at < state.header.at) state.header = event;
      shorten(state, event.deadline);
      break;
    case "deadline":
      shorten(state, event.deadline);
      break;
    case "stop":
      state.stop ??= event;
      break;
    case "moved":
      state.movedTo ??= event.to;
      break;
    case "join":
      state.owners.set(event.owner, { join: event });
      break;
    case "leave": {
      const owner = state.owners.get(event.owner);
      if (owner) owner.leave = event;
      break;
    }
    case "tasks":
      define(state, event);
      break;
    case "claim":
      for (const id of event.tasks) reopen(state.tasks.get(id), event.owner);
      // The user may have bought more since, so a resume asks the vendors again.
      if (event.tasks.length > 0) state.usageLimits.clear();
      break;
  }
}

function shorten(state: SessionState, deadline: Deadline | undefined): void {
  if (deadline && deadline.time < (state.deadline?.time ?? Infinity)) state.deadline = deadline;
}

/** A task that is defined again keeps its history and its worktree, but starts its clock and conversation afresh. */
function define(state: SessionState, { owner, settings, specs }: EventOf<"tasks">): void {
  const afresh = {
    startedAt: undefined,
    conversation: undefined,
    worked: undefined,
    won: undefined,
    messages: undefined,
  };
  for (const spec of specs) {
    state.spellings.set(spec.id.toLowerCase(), spec.id);
    const history = state.tasks.get(spec.id) ?? { attempts: 0, trees: [], backoffs: [], usage: NO_USAGE };
    state.tasks.set(spec.id, { ...history, ...afresh, ...REOPENED, spec, settings, owner, checks: [] });
  }
}

function reopen(task: TaskRecord | undefined, owner: string): void {
  if (task) Object.assign(task, REOPENED, { owner });
}

function applyToTask(state: SessionState, task: TaskRecord, event: JournalEvent): void {
  switch (event.type) {
    case "start": {
      const tree = state.trees.get(event.tree);
      if (tree) task.trees.push(tree);
      if (event.step === "agent" || event.step === "command") task.worked = undefined;
      task.startedAt ??= event.at;
      task.attempts = Math.max(task.attempts, event.attempt ?? 0);
      break;
    }
    case "begin":
      task.begun = event;
      task.startedAt = event.at;
      task.attempts++;
      break;
    case "cancel":
      task.cancelRequested = state.hasTaskCancels = true;
      break;
    case "amend":
      // Another vendor cannot continue the conversation, and must not be passed over for the one that can.
      if (event.spec.vendors?.[0] !== task.spec.vendors?.[0]) task.conversation = undefined;
      task.spec = event.spec;
      if (event.redo) [task.worked, task.amendedAt] = [undefined, event.at];
      break;
    case "worked":
      task.worked = { answer: event.answer };
      break;
    case "won":
      task.won = event;
      break;
    case "landing":
      applyToLandings(task, event);
      break;
    case "backoff":
      task.backoffs.push(event);
      break;
    case "checked":
      task.checks.push(...event.results.map((result) => ({ ...result, fingerprint: event.fingerprint })));
      break;
    case "finish":
      // In format 1, two owners can each have a task of one id.
      if (event.owner === undefined || event.owner === task.owner) task.finish = event;
      if (task.finish) expireMessages(task);
      task.landing = undefined;
      break;
  }
}

/** A command that ended well has done its task's work, whoever recorded that. A check that failed undoes it. */
function applyEndToTask(state: SessionState, { tree }: EventOf<"end">): void {
  const { start, end } = state.trees.get(tree) ?? {};
  const task = state.tasks.get(start?.task ?? "");
  if (!task || !end) return;
  const { exitCode, stop } = end;
  if (start?.step === "command" && exitCode === 0 && stop === undefined) task.worked = {};
  // A check that was merely interrupted says nothing of the work.
  const hasFailed = stop === undefined ? Boolean(exitCode) : stop === "verify-timeout" || stop === "memory";
  if (start?.step === "verify" && hasFailed) task.worked = undefined;
}
