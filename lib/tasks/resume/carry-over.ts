import { basename, resolve } from "node:path";
import { OmaError } from "../../errors";
import type { Fact, JournalEvent } from "../../journal/events";
import { Journal } from "../../journal/journal";
import { underLock } from "../../journal/lock";
import type { SessionState, TaskRecord } from "../../journal/state";
import { describeCopy } from "../../journal/store/deed";
import type { JobSettings, TaskSpec } from "../../journal/task-spec";
import { recordsOfClosing } from "../../session/admission";
import { carriedCapFacts } from "../../session/caps";
import type { Session } from "../../session/session";
import { SessionView } from "../../session/view";
import { readUnseenOutput } from "../agent/unseen-output";
import type { PlannedSite } from "../input/prepare";
import { admitOrRefuse, whyBusy } from "../run/assignment";
import { resumableSpecs, stopAbandoned } from "./resume";

/**
 * Gives a new session the tasks, worktrees and conversations of an old one. The old one is closed and marked first, so
 * that no worktree is ever worked on from two sessions.
 */
export async function carryOver(oldFolder: string, session: Session, site: PlannedSite): Promise<void> {
  const old = new Journal(oldFolder, "append");
  try {
    await stopAbandoned(old);
    if (session.state.tasks.size > 0 && old.state.movedTo !== session.id) {
      throw new OmaError(`session ${session.id} has tasks of its own; give --as a new id`);
    }
    await admitOrRefuse(session, () => carriedCapFacts(old.state, session.state));
    await underLock(old, () => old.append(recordsOfMove(old, session.id)));
    old.sync();
    site.plan.copyTo(session.id);
    const isFirstMove = session.state.tasks.size === 0;
    const specs = resumableSpecs(old.state, site);
    await admitOrRefuse(session, () => (session.state.tasks.size > 0 ? [] : copyTasks(old.state, specs, oldFolder)));
    if (isFirstMove) for (const id of old.state.tasks.keys()) await readUnseenOutput(session, id, old);
    await session.ledger.flush();
  } finally {
    old.close();
  }
}

export function checkMovable(view: SessionView, to: string): void {
  const [from, { movedTo, tasks, needsUpgrade, copiedFrom }] = [basename(view.folder), view.state];
  if (needsUpgrade) throw new OmaError(needsUpgrade);
  if (copiedFrom !== undefined) throw new OmaError(describeCopy(view.folder, copiedFrom));
  if (to === from) throw new OmaError("--as needs a new session id");
  if (movedTo !== undefined && movedTo !== to) throw new OmaError(`session ${from} has been continued as ${movedTo}`);
  const running = [...tasks.values()].find((task) => view.isTaken(task));
  if (running)
    throw new OmaError(`task ${running.spec.id} of session ${from} is still running; wait for it, or cancel it`);
}

function recordsOfMove({ folder, state }: Journal, to: string): JournalEvent[] {
  const view = new SessionView(folder, state);
  checkMovable(view, to);
  for (const task of state.tasks.values()) {
    const busy = whyBusy(view, task);
    if (busy) throw new OmaError(`cannot carry over task ${task.spec.id}: ${busy}`);
  }
  const at = Date.now();
  return [...recordsOfClosing(state, at), { type: "moved", at, to }];
}

function copyTasks(old: SessionState, specs: TaskSpec[], oldFolder: string): Fact[] {
  const bySettings = new Map<JobSettings | undefined, TaskSpec[]>();
  for (const spec of specs) {
    const { settings, attempts = 0 } = old.tasks.get(spec.id) ?? {};
    const group = bySettings.get(settings) ?? [];
    group.push(attempts > 0 ? { ...spec, triedBefore: true } : spec);
    bySettings.set(settings, group);
  }
  return [
    ...[...bySettings].map(([settings = {}, group]): Fact => ({ type: "tasks", settings, specs: group })),
    ...[...old.tasks.values()].flatMap((task) => copyResults(task, oldFolder)),
  ];
}

function copyResults(
  { spec: { id: task }, worktree, conversation, worked, finish, won, landing, landings = [] }: TaskRecord,
  oldFolder: string,
): Fact[] {
  const facts: Fact[] = [...landings];
  if (won) facts.push(won);
  if (worktree) facts.push({ type: "worktree", task, worktree });
  if (conversation) facts.push({ type: "conversation", task, ...conversation });
  if (worked)
    facts.push({ type: "worked", skippable: true, task, answer: worked.answer && resolve(oldFolder, worked.answer) });
  if (finish?.outcome === "completed") {
    const answer = finish.answer && resolve(oldFolder, finish.answer);
    facts.push({ ...finish, owner: undefined, answer, reason: `carried over from ${basename(oldFolder)}` });
    if (landing) facts.push(landing);
  }
  return facts;
}
