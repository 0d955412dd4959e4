import type { Deadline, JournalRecord, RecordOf } from "./records";
import { emptyState, type SessionState, type TaskRecord, type TreeRecord } from "./state";
import { addUsage, NO_USAGE, type Usage } from "./usage";

export function fold(events: Iterable<JournalRecord>): SessionState {
  const state = emptyState();
  for (const event of events) apply(state, event);
  return state;
}

/** One step of the fold. In place, so that a journal costs as much as it is long. */
export function apply(state: SessionState, event: JournalRecord): void {
  state.lastEventAt = Math.max(state.lastEventAt, event.at);
  applyToSession(state, event);
  applyToTrees(state, event);
  const task = "task" in event && event.task !== undefined ? state.tasks.get(event.task) : undefined;
  if (task) applyToTask(state, task, event);
}

function applyToSession(state: SessionState, event: JournalRecord): void {
  switch (event.type) {
    case "session":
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
    case "quota":
      state.cap = event.cap;
      state.capped = undefined;
      break;
    case "capped":
      state.capped ??= event.detail;
      break;
    case "spawn":
      state.spawns++;
      break;
    case "usage":
      state.usage = addUsage(state.usage, event.usage);
      state.tokensByVendor.set(event.vendor, (state.tokensByVendor.get(event.vendor) ?? 0) + event.usage.tokens);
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
      break;
  }
}

function shorten(state: SessionState, deadline: Deadline | undefined): void {
  if (deadline && deadline.time < (state.deadline?.time ?? Infinity)) state.deadline = deadline;
}

/** A task that is defined again keeps its history and its worktree, but starts its clock and conversation afresh. */
function define(state: SessionState, { owner, settings, specs }: RecordOf<"tasks">): void {
  for (const spec of specs) {
    const { attempts = 0, trees = [], backoffs = [], usage = NO_USAGE, worktree } = state.tasks.get(spec.id) ?? {};
    const task = {
      spec,
      settings,
      owner,
      cancelRequested: false,
      attempts,
      trees,
      backoffs,
      checks: [],
      usage,
      worktree,
    };
    state.tasks.set(spec.id, task);
  }
}

function reopen(task: TaskRecord | undefined, owner: string): void {
  if (task) Object.assign(task, { owner, cancelRequested: false, begun: undefined, finish: undefined });
}

function applyToTrees(state: SessionState, event: JournalRecord): void {
  if (event.type === "start") {
    const tree = { start: event };
    state.trees.set(event.tree, tree);
    state.openTrees.add(tree);
    return;
  }
  const tree = "tree" in event ? state.trees.get(event.tree) : undefined;
  if (!tree) return;
  if (event.type === "leader") tree.leader = event.process;
  if (event.type === "exit") tree.exitedAt = event.at;
  if (event.type === "end") {
    // Both its owner and a cleanup may end a tree: the first says when, the last who survived.
    tree.end = { ...event, ...tree.end, survivors: event.survivors };
    if (!event.survivors) state.openTrees.delete(tree);
  }
}

function applyToTask(state: SessionState, task: TaskRecord, event: JournalRecord): void {
  switch (event.type) {
    case "start": {
      const tree = state.trees.get(event.tree);
      if (tree) task.trees.push(tree);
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
    case "worktree":
      task.worktree = event.worktree;
      break;
    case "conversation":
      task.conversation = { vendor: event.vendor, id: event.id, charged: event.charged ?? NO_USAGE };
      break;
    case "usage":
      task.usage = addUsage(task.usage, event.usage);
      if (task.conversation) task.conversation.charged = addUsage(task.conversation.charged, event.usage);
      charge(task.trees.at(-1), event.usage);
      break;
    case "backoff":
      task.backoffs.push(event);
      break;
    case "checked":
      task.checks.push(...event.results.map((result) => ({ ...result, fingerprint: event.fingerprint })));
      break;
    case "finish":
      // A command that came while the journal was deleted may have given the same id to a task of its own.
      if (event.owner === undefined || event.owner === task.owner) task.finish = event;
      break;
  }
}

function charge(tree: TreeRecord | undefined, usage: Usage): void {
  if (tree) tree.usage = addUsage(tree.usage ?? NO_USAGE, usage);
}
