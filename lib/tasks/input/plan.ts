import { copyFileSync, existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as v from "valibot";
import { LIMITS } from "../../config/limits";
import { canonical } from "../../config/spelling";
import { UserFile } from "../../config/user-file";
import { argv, text } from "../../config/values";
import { isMapping, type KeyPath } from "../../config/yaml";
import { OmaError } from "../../errors";
import { faultInName } from "../../journal/names";
import type { Check } from "../../journal/task-spec";
import { findGraphFault } from "./graph-faults";

const maybeText = v.nullish(v.string());

// In a union, text is not taken for a list of names.
const command = v.union([argv]);
const check = v.object({ id: maybeText, command, cwd: maybeText });

/** Loose, because planning tools keep more in it. */
const planTask = v.looseObject({
  id: text,
  agent: maybeText,
  task: maybeText,
  description: maybeText,
  workspace: maybeText,
  dependencies: v.optional(v.array(text), []),
  required_checks: v.optional(v.array(check), []),
  retry_policy: v.nullish(v.picklist(["safe", "manual"]), "manual"),
});

const planSchema = v.looseObject({ tasks: v.pipe(v.array(planTask), v.maxLength(LIMITS.tasks)) });

export type PlanTask = v.InferOutput<typeof planTask>;

/** `.agents/results/plan-<session>.json`, always the main checkout's. Empty if there is none. */
export class Plan {
  readonly tasks = new Map<string, PlanTask>();
  readonly #byAgent = new Map<string, PlanTask[]>();
  readonly path: string;

  constructor(
    readonly root: string,
    sessionId: string | undefined,
  ) {
    this.path = planPath(root, sessionId);
    if (sessionId === undefined || faultInName(sessionId) || !existsSync(this.path)) return;
    const file = new UserFile(this.path);
    const plan = file.validate(planSchema);
    const { tasks } = plan;
    refuseOtherNames(file, plan, []);
    for (const [index, task] of tasks.entries()) refuseOtherNames(file, task, ["tasks", index]);
    const fault = findGraphFault(tasks.map(({ id, dependencies }) => ({ id, needs: dependencies })));
    if (fault) file.fail(["tasks", fault.index, fault.key === "id" ? "id" : "dependencies"], fault.cause);
    for (const task of tasks) {
      this.tasks.set(task.id, task);
      const agent = task.agent ?? "";
      const ofAgent = this.#byAgent.get(agent) ?? [];
      ofAgent.push(task);
      this.#byAgent.set(agent, ofAgent);
    }
  }

  /** So that a session's continuation requires the same checks, unless it has a plan of its own. */
  copyTo(sessionId: string): void {
    const target = planPath(this.root, sessionId);
    if (this.tasks.size > 0 && !existsSync(target)) copyFileSync(this.path, target);
  }

  /** For a task that was given no id. */
  findByAgent(agent: string): PlanTask | undefined {
    const matches = this.#byAgent.get(agent) ?? [];
    if (matches.length > 1 && matches.some((task) => task.required_checks.length > 0)) {
      const ids = matches.map(({ id }) => id).join(", ");
      throw new OmaError(
        `${this.path} has several tasks for ${agent} (${ids}); give a task id, so that its checks run`,
      );
    }
    return matches.length === 1 ? matches[0] : undefined;
  }

  workspaceOf(task: PlanTask | undefined): string | undefined {
    return task?.workspace ? resolve(this.root, task.workspace) : undefined;
  }

  /** Their folders are made relative to the workspace, so that they follow it into a worktree. */
  checksOf(task: PlanTask | undefined, workspace: string): Check[] {
    return (task?.required_checks ?? []).map(({ id, command, cwd }) => {
      const [inWorkspace, inRoot] = [resolve(workspace, cwd ?? ""), resolve(this.root, cwd ?? "")];
      const folder = !existsSync(inWorkspace) && existsSync(inRoot) ? inRoot : inWorkspace;
      return { id: id ?? undefined, command, cwd: relative(workspace, folder) };
    });
  }
}

function planPath(root: string, sessionId: string | undefined): string {
  return join(root, ".agents", "results", `plan-${sessionId}.json`);
}

/** Checks or dependencies under another name would be ignored, and the task would pass without them. */
function refuseOtherNames(file: UserFile, mapping: Record<string, unknown>, path: KeyPath): void {
  const isTask = path.length > 0;
  const itemsOf = (key: string): unknown[] => [mapping[key] || []].flat();
  const [lacksChecks, lacksNeeds] = ["required_checks", "dependencies"].map((key) => isTask && !itemsOf(key).length);
  for (const key of Object.keys(mapping)) {
    const [name, items] = [canonical(key), itemsOf(key)];
    if (items.length === 0 || (isTask && Object.hasOwn(planTask.entries, key))) continue;
    const holdsChecks = /check|verif|test/.test(name) && items.some((item) => isMapping(item) && "command" in item);
    if (name === "requiredchecks" || (lacksChecks && (holdsChecks || /^(checks|verify)$/.test(name)))) {
      file.fail([...path, key], `has no effect; checks go in a task's "required_checks"`);
    }
    if (lacksNeeds && /^(dependson|depends|deps|needs)$/.test(name)) {
      file.fail([...path, key], 'has no effect; did you mean "dependencies"?');
    }
  }
}
