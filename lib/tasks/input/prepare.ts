// From what the user gave to a job. Everything that can be wrong with it is found here, before anything starts.
import { resolve } from "node:path";
import type { ConfiguredSite } from "../../config/call-site";
import { LIMITS, mebibytes } from "../../config/limits";
import { requireFolder } from "../../config/project";
import { OmaError } from "../../errors";
import { checkName } from "../../journal/names";
import type { TaskSpec } from "../../journal/task-spec";
import type { NewJob } from "../run/assignment";
import { withAgentSettings } from "./agent-settings";
import { agentSpec } from "./agent-spec";
import { checkAt, type Draft, type DraftJob, failAt, layer, type TaskOptions } from "./draft";
import { findGraphFault } from "./graph-faults";
import { noteIgnoredKeys } from "./ignored-keys";
import { noteUnplanned, noteUnseenBranch } from "./pitfalls";
import type { Plan, PlanTask } from "./plan";
import { Preflight } from "./preflight";
import { readPrompt } from "./prompt";
import { baseSpec } from "./spec";
import { noteUnfollowedRoute } from "./vendor-choice";

export interface PlannedSite extends ConfiguredSite {
  plan: Plan;
}

export interface PreparedJob extends NewJob {
  notices: string[];
}

/** A task's own keys win over `flags`, and those over the file's `defaults`. */
export async function prepareJob(
  job: DraftJob,
  flags: TaskOptions,
  site: PlannedSite,
  defaultId: (draft: Draft, index: number) => string,
): Promise<PreparedJob> {
  const preflight = new Preflight(site);
  const prepared: PreparedJob = { specs: [], settings: job.settings, defaultIds: [], notices: preflight.notices };
  const shared = layer(flags, job.defaults, job.settings.land && { isolation: "worktree" });
  const usedIds = new Set(job.drafts.map(({ id }) => id));
  const notes = new Set<string>();
  let bytes = 0;
  let unplanned: string | undefined;
  for (const [index, own] of job.drafts.entries()) {
    const draft = layer(own, shared);
    const at = <Result>(key: string, check: () => Result): Result => checkAt(job, index, key, check);
    const planned = at("id", () => findPlanned(draft, site.plan));
    const id = draft.id ?? (planned && !usedIds.has(planned.id) ? planned.id : defaultId(draft, index));
    if (draft.id === undefined && id !== planned?.id) prepared.defaultIds.push(id);
    if (!planned && draft.run === undefined) unplanned ??= id;
    usedIds.add(id);

    const spec = toSpec(id, draft, planned, { ...site, promptFolder: job.folder, at });
    if (spec.vendors) for (const note of noteUnfollowedRoute(draft, site.config)) notes.add(note);
    at("vendor", () => preflight.checkVendors(spec));
    for (const note of at("vendor", () => noteIgnoredKeys(spec, site))) notes.add(note);
    const fault = spec.isolated ? await preflight.findFaultInCheckout(spec) : undefined;
    if (fault) failAt(job, index, "isolation", fault);
    bytes += JSON.stringify(spec).length;
    if (bytes > LIMITS.jobBytes)
      failAt(job, index, "task", `the tasks come to more than ${mebibytes(LIMITS.jobBytes)}`);
    prepared.specs.push(spec);
  }
  const fault = findGraphFault(prepared.specs, job.isInSession);
  if (fault) failAt(job, fault.index, fault.key, fault.cause);
  const { land } = job.settings;
  if (land) await (await import("../land/preflight")).checkLandable(site, prepared.specs, land);
  prepared.notices.push(...notes, ...noteUnplanned(site.plan, unplanned), ...noteUnseenBranch(prepared.specs));
  return prepared;
}

/** A plan's task that no command has been given. */
export function specFromPlan(id: string, agent: string | undefined, site: PlannedSite, workspace?: string): TaskSpec {
  const planned = site.plan.tasks.get(id);
  const prompt = planned?.task || planned?.description || undefined;
  const draft = { agent: agent ?? planned?.agent ?? undefined, workspace };
  const spec = toSpec(id, { ...draft, prompt: prompt ?? id }, planned, {
    ...site,
    at: (_key, check) => check(),
  });
  return { ...spec, prompt, needs: planned?.dependencies };
}

function findPlanned({ id, agent }: Draft, plan: Plan): PlanTask | undefined {
  if (id !== undefined) return plan.tasks.get(id);
  return agent === undefined ? undefined : (plan.tasks.get(agent) ?? plan.findByAgent(agent));
}

interface SpecContext extends PlannedSite {
  promptFolder?: string;
  at<Result>(key: string, check: () => Result): Result;
}

function toSpec(id: string, draft: Draft, planned: PlanTask | undefined, context: SpecContext): TaskSpec {
  const { cwd, config, plan, at } = context;
  const folder = draft.workspace === undefined ? plan.workspaceOf(planned) : resolve(cwd, draft.workspace);
  const workspace = folder === undefined ? cwd : at("workspace", () => requireFolder(folder, "workspace"));
  if (draft.agent !== undefined) at("agent", () => checkName(draft.agent ?? "", "agent"));

  const spec = at("isolation", () => baseSpec(id, draft, workspace, config));
  if (planned) {
    spec.checks = [...(spec.checks ?? []), ...plan.checksOf(planned, workspace)];
    spec.manual = planned.retry_policy === "manual";
  }
  const prompt = at("task", () => findPrompt(draft, [cwd, context.promptFolder ?? cwd]));
  return prompt === undefined ? spec : withAgentSettings({ ...spec, prompt, ...agentSpec(draft, config) }, context);
}

function findPrompt({ task, prompt: text, run }: Draft, folders: string[]): string | undefined {
  const prompt = text ?? (task === undefined ? undefined : readPrompt(task, folders));
  if (prompt !== undefined && run !== undefined) throw new OmaError('give "task" or "run", not both');
  if (prompt === undefined && run === undefined) throw new OmaError('give "task" (a prompt) or "run" (a command)');
  if (prompt?.trim() === "") throw new OmaError("the prompt is empty");
  return prompt;
}
