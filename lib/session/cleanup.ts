import { basename } from "node:path";
import { errorCode, errorMessage } from "../errors";
import { identify, isAlive, type NamedProcess, nameProcess } from "../process/identity";
import { stopTrees } from "./cancel";
import { Journal, readSession } from "./journal";
import { reachOfTree, stopRecordedTree, traceOf } from "./recorded-tree";
import type { TreeRecord } from "./state";
import { SessionView } from "./view";

export type Action = "stop" | "stopped" | "survived" | "leave" | "spared" | "stale" | "unreachable";

export interface Finding {
  pid: number;
  command: string;
  session: string;
  task: string | null;
  action: Action;
  reason: string;
}

export interface SessionPlan {
  view: SessionView;
  /** Ids of the trees to stop, or to record as gone. */
  trees: Set<string>;
  findings: Finding[];
}

export interface CleanupPlan {
  sessions: SessionPlan[];
  /** Journals that could not be read or written. */
  errors: string[];
}

/** Only looks. */
export function planCleanup(folders: string[]): CleanupPlan {
  const plan: CleanupPlan = { sessions: [], errors: [] };
  for (const folder of folders) {
    try {
      const state = readSession(folder);
      if (state.openTrees.size > 0) plan.sessions.push(planSession(new SessionView(folder, state)));
    } catch (error) {
      if (!isGone(error)) plan.errors.push(errorMessage(error));
    }
  }
  return plan;
}

/** An unnamed run removes its session when it ends, which may be at any moment. */
function isGone(error: unknown): boolean {
  return errorCode(error) === "ENOENT";
}

function planSession(view: SessionView): SessionPlan {
  const plan: SessionPlan = { view, trees: new Set(), findings: [] };
  for (const tree of view.state.openTrees) {
    const reason = reasonToStop(view, tree);
    if (reason) plan.trees.add(tree.start.tree);
    for (const [{ pid, command }, action, why] of judge(view, tree, reason)) {
      plan.findings.push({
        pid,
        command,
        session: basename(view.folder),
        task: tree.start.task ?? null,
        action,
        reason: why,
      });
    }
  }
  return plan;
}

function reasonToStop(view: SessionView, tree: TreeRecord): string | undefined {
  if (tree.end) return "it survived an earlier stop";
  if (!view.isAlive(tree.start.owner)) return "its oma command is gone";
  return view.closure && `its session is closed: ${view.closure.detail}`;
}

type Judgement = [NamedProcess, Action, string];

function judge(view: SessionView, tree: TreeRecord, reason: string | undefined): Judgement[] {
  const reach = reachOfTree(view.state, tree);
  const recorded = tree.leader ?? tree.start.keeper;
  const healthy = "its oma command is running";
  if (reach === "ended")
    return [[{ ...recorded, command: "" }, "stale", "recorded in a boot or namespace that has ended"]];
  if (reach === "elsewhere") {
    const elsewhere = "on another host or in another PID namespace; run cleanup there";
    return view.remainsOf(tree).map((found) => [found, reason ? "unreachable" : "leave", reason ? elsewhere : healthy]);
  }
  const members = traceOf(tree, view.takenAt).members();
  const judgements = members.map((member): Judgement => {
    if (member.spared) return [nameProcess(member), "spared", "listed in session.execution.spare"];
    return [nameProcess(member), reason ? "stop" : "leave", reason ?? healthy];
  });
  const isReused = identify(recorded.pid) && !isAlive(recorded) && !members.some(({ pid }) => pid === recorded.pid);
  if (isReused) judgements.push([nameProcess(recorded), "stale", "its PID now belongs to another process"]);
  return judgements;
}

/** Stops what the plan says, and rewrites its findings to say what happened. Deletes nothing. */
export async function carryOutCleanup(plan: CleanupPlan): Promise<void> {
  const waiting = plan.sessions.filter(({ trees }) => trees.size > 0);
  const work = async (): Promise<void> => {
    for (let session = waiting.pop(); session; session = waiting.pop()) await cleanSession(session, plan.errors);
  };
  await Promise.all(Array.from({ length: 64 }, work));
}

async function cleanSession({ view, trees, findings }: SessionPlan, errors: string[]): Promise<void> {
  const isTarget = (tree: TreeRecord): boolean => trees.has(tree.start.tree);
  let survivors: NamedProcess[];
  let journal: Journal | undefined;
  try {
    journal = new Journal(view.folder, "append");
    survivors = await stopTrees(journal, isTarget);
  } catch (error) {
    // A full or read-only disk is no reason to leave processes running.
    if (!isGone(error)) errors.push(errorMessage(error));
    const targets = [...view.state.openTrees].filter(isTarget);
    const ends = await Promise.all(targets.map((tree) => stopRecordedTree(view.state, tree)));
    survivors = ends.flatMap((end) => end.survivors ?? []);
  } finally {
    journal?.close();
  }

  const reason = "it could not be signalled, or did not die";
  for (const finding of findings.filter(({ action }) => action === "stop")) {
    const survived = survivors.some(({ pid }) => pid === finding.pid);
    Object.assign(finding, survived ? { action: "survived", reason } : { action: "stopped" });
  }
  for (const { pid, command } of survivors.filter(({ pid }) => !findings.some((finding) => finding.pid === pid))) {
    findings.push({ pid, command, session: basename(view.folder), task: null, action: "survived", reason });
  }
}
