// Plans are written by models, for another tool, and no two spell things alike. What decides whether a task has passed
// is read strictly. The rest is read in any spelling, or left alone.
import * as v from "valibot";
import { entriesOf, isMapping, type KeyPath, valueAt } from "../../config/content";
import { LIMITS } from "../../config/limits";
import { canonical } from "../../config/spelling";
import type { UserFile } from "../../config/user-file";
import { argv } from "../../config/values";

const NAMES_OF_ID = ["id", "task_id"];
const NAMES_OF_AGENT = ["agent", "agent_id", "owner", "assignee", "assigned_to", "assigned_agent"];
const NAMES_OF_PROMPT = ["task", "description", "prompt"];
const NAMES_OF_TITLE = ["title", "name", "summary"];
const NAMES_OF_CRITERIA = ["acceptance_criteria", "acceptance", "done_when"];
const NAMES_OF_NEEDS = ["dependencies", "depends_on", "depends", "deps", "needs", "blocked_by"];
const NO_DEPENDENCY = /^(|-|none|n\/a)$/i;

const maybeText = v.nullish(v.string());
// In a union, text is not taken for a list of names.
const check = v.object({ id: maybeText, command: v.union([argv]), cwd: maybeText });

const writtenTask = v.looseObject({
  workspace: maybeText,
  // Named here so that a slip in the key is refused.
  dependencies: v.optional(v.unknown()),
  required_checks: v.optional(v.array(check), []),
  retry_policy: v.nullish(v.picklist(["safe", "manual"]), "manual"),
});

const planSchema = v.object({ tasks: v.pipe(v.array(writtenTask), v.maxLength(LIMITS.tasks)) });

type WrittenTask = v.InferOutput<typeof writtenTask>;

export interface PlanTask extends Pick<WrittenTask, "workspace" | "required_checks" | "retry_policy"> {
  /** Empty if the plan gives none. */
  id: string;
  agent?: string;
  /** The prompt. */
  task?: string;
  description?: string;
  dependencies: string[];
}

export function readPlanTasks(file: UserFile): PlanTask[] {
  // What a failed export leaves may have been meant to hold checks.
  if (!Array.isArray(file.content) && entriesOf(file.content).length === 0) file.fail([], "holds no plan");
  const listed = Array.isArray(file.content) ? file.content : valueAt(file.content, "tasks");
  refuseChecksOutsideTasks(file, file.content, [], listed);
  const { tasks } = file.validate(planSchema, { tasks: asList(listed) });
  for (const [index, task] of tasks.entries()) refuseChecksUnderOtherNames(file, task, ["tasks", index]);
  return tasks.map(toPlanTask);
}

/** Tasks may be keyed by their ids, or be mere titles. */
function asList(tasks: unknown): unknown[] {
  const asMapping = (task: unknown): object => (isMapping(task) ? task : { title: task });
  if (Array.isArray(tasks)) return tasks.map(asMapping);
  if (valueAt(tasks, "id") !== undefined) return [tasks];
  return entriesOf(tasks).map(([id, task]) => ({ id, ...asMapping(task) }));
}

function toPlanTask(task: WrittenTask): PlanTask {
  const { workspace, required_checks, retry_policy } = task;
  const textsOf = (names: string[]): string[] => names.flatMap((name) => textsIn(valueAt(task, name)));
  const firstOf = (names: string[]): string | undefined =>
    names.map((name) => textsOf([name]).join("\n")).find((text) => text.trim());
  const needs = textsOf(NAMES_OF_NEEDS).flatMap((ids) => ids.split(",").map((id) => id.trim()));
  return {
    id: firstOf(NAMES_OF_ID) ?? "",
    // Of "frontend/design", the first.
    agent: firstOf(NAMES_OF_AGENT)?.match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*/u)?.[0],
    task: firstOf(NAMES_OF_PROMPT) ?? promptFrom(firstOf(NAMES_OF_TITLE), textsOf(NAMES_OF_CRITERIA)),
    dependencies: [...new Set(needs.filter((id) => !NO_DEPENDENCY.test(id)))],
    workspace,
    required_checks,
    retry_policy,
  };
}

/** Of text, a list, or entries such as `{id, description}`. */
function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  return isMapping(value) ? textsIn(value.description ?? value.id ?? Object.values(value)) : [];
}

function promptFrom(title: string | undefined, criteria: string[]): string | undefined {
  if (title === undefined || criteria.length === 0) return title;
  return [title, "", "It is done when:", ...criteria.map((criterion) => `- ${criterion}`)].join("\n");
}

/** Checks that no task of the list holds would never run, and the work would pass without them. */
function refuseChecksOutsideTasks(file: UserFile, value: unknown, path: KeyPath, tasks: unknown): void {
  if (value === tasks) return;
  for (const [step, inner] of Array.isArray(value) ? value.entries() : entriesOf(value)) {
    if (canonical(String(step)) === "requiredchecks" && itemsOf(inner).length > 0) refuseChecks(file, [...path, step]);
    refuseChecksOutsideTasks(file, inner, [...path, step], tasks);
  }
}

function refuseChecksUnderOtherNames(file: UserFile, task: WrittenTask, path: KeyPath): void {
  const { required_checks, ...rest } = task;
  refuseChecksOutsideTasks(file, rest, path, undefined);
  if (required_checks.length > 0) return;
  for (const [key, value] of Object.entries(rest)) {
    const [name, items] = [canonical(key), itemsOf(value)];
    const holdsChecks = /check|verif|test/.test(name) && items.some((item) => isMapping(item) && "command" in item);
    if (holdsChecks || (items.length > 0 && /^(checks|verify)$/.test(name))) refuseChecks(file, [...path, key]);
  }
}

function itemsOf(value: unknown): unknown[] {
  return [value || []].flat();
}

function refuseChecks(file: UserFile, path: KeyPath): never {
  return file.fail(path, 'has no effect; checks go in a task\'s "required_checks", in the plan\'s own "tasks"');
}
