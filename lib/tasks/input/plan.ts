import { copyFileSync, existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UserFile } from "../../config/user-file";
import { OmaError } from "../../errors";
import { faultInName } from "../../journal/names";
import type { Check } from "../../journal/task-spec";
import { findGraphFault } from "./graph-faults";
import { type PlanTask, readPlanTasks } from "./plan-file";

export type { PlanTask };

/** `.agents/results/plan-<session>.json`, always the main checkout's. Empty if there is none. */
export class Plan {
  readonly tasks = new Map<string, PlanTask>();
  readonly #byAgent = new Map<string, PlanTask[]>();
  readonly path: string;
  readonly #graphFault?: OmaError;

  constructor(
    readonly root: string,
    sessionId: string | undefined,
  ) {
    this.path = planPath(root, sessionId);
    if (sessionId === undefined || faultInName(sessionId) || !existsSync(this.path)) return;
    const file = new UserFile(this.path);
    const tasks = readPlanTasks(file);
    const fault = findGraphFault(tasks.map(({ id, dependencies }) => ({ id, needs: dependencies })));
    if (fault) {
      const place = file.place(["tasks", fault.index, fault.key === "id" ? "id" : "dependencies"]);
      this.#graphFault = new OmaError(`${place}: ${fault.cause}`);
      // With a bad id, a task's checks could go to another task, or to none.
      if (fault.key === "id" && tasks.some((task) => task.required_checks.length > 0)) throw this.#graphFault;
    }
    for (const task of tasks.filter(({ id }) => !faultInName(id))) {
      this.tasks.set(task.id, task);
      const agent = task.agent ?? "";
      const ofAgent = this.#byAgent.get(agent) ?? [];
      ofAgent.push(task);
      this.#byAgent.set(agent, ofAgent);
    }
  }

  /** For a command that runs the whole plan in order. One that runs a single task needs no sound graph. */
  orderedTasks(): Map<string, PlanTask> {
    if (this.#graphFault) throw this.#graphFault;
    return this.tasks;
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
