import { join } from "node:path";
import { requireFolder } from "../../config/project";
import { didYouMean } from "../../config/spelling";
import { OmaError } from "../../errors";
import type { Fact } from "../../journal/events";
import type { Journal } from "../../journal/journal";
import type { SessionState } from "../../journal/state";
import type { TaskSpec } from "../../journal/task-spec";
import { stopTrees } from "../../recover/stop-trees";
import { stderrLogOf } from "../../session/logs";
import type { Session } from "../../session/session";
import { SessionView, viewJournal } from "../../session/view";
import { readUnseenOutput } from "../agent/unseen-output";
import { Preflight } from "../input/preflight";
import { type PlannedSite, specFromPlan } from "../input/prepare";
import { admitOrRefuse, type Job } from "../run/assignment";
import type { Failure } from "../run/verdict";
import { amend, amendsAnything, amendsTheAgent } from "./amendment";
import { type Decision, decideResume, type ResumeRules } from "./decisions";

/** The journal's tasks, with what the plan now says of them, and then the plan's that were never started. */
export function resumableSpecs(state: SessionState, site: PlannedSite): TaskSpec[] {
  const planned = site.plan.orderedTasks();
  const recorded = [...state.tasks.values()].map(({ spec }) => {
    const entry = planned.get(spec.id);
    if (!entry) return spec;
    const needs = [...new Set([...(spec.needs ?? []), ...entry.dependencies])];
    // A plan's checks are those that name their folder.
    const own = (spec.checks ?? []).filter(({ cwd }) => cwd === undefined);
    const checks = [...own, ...site.plan.checksOf(entry, spec.workspace)];
    return { ...spec, needs, checks, manual: entry.retry_policy === "manual" };
  });
  const unstarted = [...planned.keys()].filter((id) => !state.tasks.has(id));
  return [...recorded, ...unstarted.map((id) => specFromPlan(id, undefined, site))];
}

function specsToResume(state: SessionState, site: PlannedSite, { only, amendment = {} }: ResumeRules): TaskSpec[] {
  // A subtask goes on only through the task that it serves.
  const specs = resumableSpecs(state, site).filter(({ subtaskOf }) => subtaskOf === undefined);
  const all = new Map(specs.map((spec) => [spec.id, spec]));
  const chosen = [...new Set(only ?? all.keys())].map((id) => {
    const spec = all.get(id);
    if (!spec) throw new OmaError(`session ${state.header?.id} has no task "${id}"${didYouMean(id, [...all.keys()])}`);
    if (only && spec.run !== undefined && amendsTheAgent(amendment)) {
      throw new OmaError(`task ${id} is a command, which takes no message, vendor or permissions`);
    }
    return spec;
  });
  return amendsAnything(amendment) ? chosen.map((spec) => amend(spec, amendment, site.config)) : chosen;
}

/** What a resume would do as things stand. Throws if that cannot run here, so that nothing is assigned or moved. */
export function forecastResume(
  view: SessionView,
  site: PlannedSite,
  rules: ResumeRules,
): { decisions: Decision[]; notices: string[] } {
  const decisions = decideResume(view, specsToResume(view.state, site, rules), {
    ...rules,
    assumeAbandonedStopped: true,
  });
  const preflight = new Preflight(site);
  for (const spec of readySpecs(decisions)) {
    requireFolder(spec.workspace, `the workspace of task ${spec.id}`);
    preflight.checkVendors(spec);
  }
  return { decisions, notices: preflight.notices };
}

function readySpecs(decisions: Decision[]): TaskSpec[] {
  return decisions.filter(({ status }) => status === "ready").map(({ spec }) => spec);
}

/** Why a task's work or check last failed, if that is how it ended. */
export function lastFailureOf({ folder, state }: SessionView, id: string): Failure | undefined {
  const { finish, trees = [] } = state.tasks.get(id) ?? {};
  const { step, log } = trees.findLast(({ start }) => start.step !== "git")?.start ?? {};
  const hasFailed = finish?.outcome === "failed" || finish?.outcome === "partial";
  if (!hasFailed || step === "setup") return undefined;
  const output = log && join(folder, step === "agent" ? stderrLogOf(log) : log);
  return { reason: finish.reason, log: output };
}

/** Stops what dead commands have left running. A task is assigned only once its last tree is confirmed empty. */
export async function stopAbandoned(journal: Journal): Promise<void> {
  const view = viewJournal(journal);
  const abandoned = new Set(
    [...journal.state.openTrees].filter((tree) => view.isAbandoned(tree)).map(({ start }) => start.tree),
  );
  if (abandoned.size > 0) await stopTrees(journal, ({ start }) => abandoned.has(start.tree));
}

/** Decides and assigns under one lock, so that of two racing resumes only one gets a task. */
export async function assignUnfinished(
  session: Session,
  site: PlannedSite,
  rules: ResumeRules,
): Promise<{ job: Job; decisions: Decision[] }> {
  if (!session.scope.stop) await stopAbandoned(session.journal);
  let decisions: Decision[] = [];
  let job: Job = { specs: [], settings: {} };
  let crashed: string[] = [];
  await admitOrRefuse(session, () => {
    const { state, ownerId: owner } = session;
    const view = new SessionView(session.folder, state, session.clock.now());
    decisions = decideResume(view, specsToResume(state, site, rules), rules);
    const specs = readySpecs(decisions);
    const known = specs.flatMap(({ id }) => state.tasks.get(id) ?? []);
    const settings = known.at(-1)?.settings ?? {};
    const setups = new Map(known.map((task) => [JSON.stringify(task.settings.setup), task.settings.setup]));
    job = { specs, settings, setups: [...setups.values()].filter((setup) => setup !== undefined) };
    crashed = known.filter(({ finish }) => !finish).map(({ spec }) => spec.id);
    return [
      { type: "claim", owner, tasks: known.map(({ spec }) => spec.id) },
      ...(amendsAnything(rules.amendment) ? specs : []).map(
        (spec): Fact => ({
          type: "amend",
          task: spec.id,
          spec,
          redo: spec.run === undefined && amendsTheAgent(rules.amendment),
        }),
      ),
      { type: "tasks", owner, settings, specs: specs.filter(({ id }) => !state.tasks.has(id)) },
    ];
  });
  for (const id of crashed) await readUnseenOutput(session, id);
  await session.ledger.flush();
  return { job, decisions };
}
