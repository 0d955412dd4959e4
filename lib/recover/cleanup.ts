import { basename } from "node:path";
import { errorCode, errorMessage } from "../errors";
import { Journal, readSession } from "../journal/journal";
import { isOnFinish } from "../journal/on-finish";
import type { Listing } from "../journal/store/locations";
import type { TreeRecord } from "../journal/trees";
import { identify, isAlive, type NamedProcess, nameProcess } from "../process/identity";
import { endRecordedTree, reachOfTree, traceOf } from "../session/recorded-tree";
import { SessionView } from "../session/view";
import { stopTrees } from "./stop-trees";

export type Action = "stop" | "stopped" | "survived" | "leave" | "spared" | "stale" | "unreachable";

export interface CleanupFinding {
  pid: number;
  command: string;
  session: string;
  task: string | null;
  action: Action;
  reason: string;
}

export interface SessionSurvey {
  view: SessionView;
  /** Ids of the trees to stop, or to record as gone. */
  trees: Set<string>;
  findings: CleanupFinding[];
}

export interface CleanupSurvey {
  sessions: SessionSurvey[];
  /** Stores and journals that could not be read or written. */
  errors: string[];
}

/** Only looks. */
export function surveyCleanup({ folders, errors }: Listing): CleanupSurvey {
  const survey: CleanupSurvey = { sessions: [], errors: [...errors] };
  for (const folder of folders) {
    try {
      const state = readSession(folder);
      // What a copy of a project says is running belongs to the original.
      if (state.copiedFrom !== undefined) continue;
      if (state.openTrees.size + state.remoteJobs.size > 0)
        survey.sessions.push(surveySession(new SessionView(folder, state)));
    } catch (error) {
      if (!isGone(error)) survey.errors.push(errorMessage(error));
    }
  }
  return survey;
}

/** An unnamed run removes its session when it ends, which may be at any moment. */
function isGone(error: unknown): boolean {
  return errorCode(error) === "ENOENT";
}

function surveySession(view: SessionView): SessionSurvey {
  const survey: SessionSurvey = { view, trees: new Set(), findings: [] };
  for (const tree of view.state.openTrees) {
    const reason = reasonToStop(view, tree);
    if (reason) survey.trees.add(tree.start.tree);
    for (const [{ pid, command }, action, why] of judge(view, tree, reason)) {
      survey.findings.push({
        pid,
        command,
        session: basename(view.folder),
        task: tree.start.task ?? null,
        action,
        reason: why,
      });
    }
  }
  return survey;
}

function reasonToStop(view: SessionView, tree: TreeRecord): string | undefined {
  if (tree.end) return "it survived an earlier stop";
  if (!view.isAlive(tree.start.owner)) return "its oma command is gone";
  if (isOnFinish(tree)) return undefined;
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

/** Stops what the survey says, and rewrites its findings to say what happened. Deletes nothing. */
export async function carryOutCleanup(survey: CleanupSurvey): Promise<void> {
  const waiting = survey.sessions.filter(({ trees }) => trees.size > 0);
  const work = async (): Promise<void> => {
    for (let session = waiting.pop(); session; session = waiting.pop()) await cleanSession(session, survey.errors);
  };
  await Promise.all(Array.from({ length: 64 }, work));
}

async function cleanSession({ view, trees, findings }: SessionSurvey, errors: string[]): Promise<void> {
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
    const ends = await Promise.all(targets.map((tree) => endRecordedTree(view, tree)));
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
