import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as v from "valibot";
import { LIMITS } from "../config/limits";
import { UserFile } from "../config/user-file";
import { argv, text } from "../config/values";
import { OmaError } from "../errors";
import type { Check } from "../session/events";
import { faultInName } from "../session/names";
import { findGraphFault } from "./graph-faults";

const maybeText = v.nullish(v.string());

/** Loose, because planning tools keep more in it. */
const planTask = v.looseObject({
  id: text,
  agent: maybeText,
  task: maybeText,
  description: maybeText,
  workspace: maybeText,
  dependencies: v.optional(v.array(text), []),
  required_checks: v.optional(v.array(v.looseObject({ id: maybeText, command: argv, cwd: maybeText })), []),
  retry_policy: v.nullish(v.picklist(["safe", "manual"]), "manual"),
});

export const planSchema = v.looseObject({ tasks: v.pipe(v.array(planTask), v.maxLength(LIMITS.tasks)) });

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
    this.path = join(root, ".agents", "results", `plan-${sessionId}.json`);
    if (sessionId === undefined || faultInName(sessionId) || !existsSync(this.path)) return;
    const file = new UserFile(this.path);
    const { tasks } = file.validate(planSchema);
    const fault = findGraphFault(tasks.map(({ id, dependencies }) => ({ id, needs: dependencies })));
    if (fault) file.fail(["tasks", fault.index, fault.key === "id" ? "id" : "dependencies"], fault.cause);
    for (const task of tasks) {
      this.tasks.set(task.id, task);
      const agent = task.agent ?? "";
      this.#byAgent
        .set(agent, this.#byAgent.get(agent) ?? [])
        .get(agent)
        ?.push(task);
    }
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
