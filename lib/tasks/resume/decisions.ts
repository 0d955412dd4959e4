import { LIMITS } from "../../config/limits";
import type { TaskRecord } from "../../journal/state";
import type { TaskSpec } from "../../journal/task-spec";
import type { SessionView } from "../../session/view";
import { inDependencyOrder } from "../input/graph";
import { whyBusy } from "../run/assignment";
import { type Amendment, amendsAnything } from "./amendment";

const DEFAULT_MAX_ATTEMPTS = 3;

export interface Decision {
  spec: TaskSpec;
  status: "reused" | "ready" | "running" | "blocked";
  reason: string;
}

export interface ResumeRules {
  maxAttempts?: number;
  /** Only these tasks. Whoever names a task wants it run, whatever its attempts so far and its `retry_policy`. */
  only?: string[];
  amendment?: Amendment;
  /** The tasks move to a new session, where their attempts and clocks start afresh. */
  freshBudget?: boolean;
  /** What a dead command has left running will have been stopped first. */
  assumeAbandonedStopped?: boolean;
}

/** In all, the first try included. A task that asks for more retries gets them. */
export function attemptLimit({ retries = 0, untilPass }: TaskSpec, { maxAttempts, only }: ResumeRules): number {
  if (maxAttempts !== undefined) return maxAttempts;
  if (only) return Infinity;
  return Math.max(DEFAULT_MAX_ATTEMPTS, (untilPass ? LIMITS.retries : retries) + 1);
}

/** What a resume would do with each task, in the order given. */
export function decideResume(view: SessionView, specs: TaskSpec[], rules: ResumeRules): Decision[] {
  const decisions = new Map<string, Decision>();
  const hasCompleted = (id: string): boolean => view.state.tasks.get(id)?.finish?.outcome === "completed";
  const given = new Set(specs.map(({ id }) => id));
  const whyUnmet = (need: string): string | undefined => {
    const decision = decisions.get(need);
    if (decision) return isHeldBack(decision) ? `it needs ${need}, which is ${decision.status}` : undefined;
    return given.has(need) || hasCompleted(need) ? undefined : `it needs ${need}, which has not completed`;
  };
  for (const spec of inDependencyOrder(specs)) {
    const [status, reason] = decide(view, spec, view.state.tasks.get(spec.id), rules);
    const unmet = status === "ready" ? spec.needs?.map(whyUnmet).find(Boolean) : undefined;
    decisions.set(spec.id, unmet ? { spec, status: "blocked", reason: unmet } : { spec, status, reason });
  }
  return specs.map((spec) => decisions.get(spec.id) ?? { spec, status: "blocked", reason: "its needs form a cycle" });
}

export function isHeldBack({ status }: Decision): boolean {
  return status === "running" || status === "blocked";
}

/** A task's first run starts its clock a little before the record that gives `startedAt`. */
export function hasRunOutOfTime({ spec, startedAt, finish }: TaskRecord, now: number): boolean {
  return finish?.stop === "task-timeout" || now >= (startedAt ?? now) + (spec.timeoutMs ?? Infinity);
}

function decide(
  view: SessionView,
  spec: TaskSpec,
  task: TaskRecord | undefined,
  rules: ResumeRules,
): [Decision["status"], string] {
  const isWantedAgain = rules.only !== undefined && amendsAnything(rules.amendment);
  if (task?.finish?.outcome === "completed" && !isWantedAgain) return ["reused", "it has completed"];
  const busy = task && (view.isTaken(task) || !rules.assumeAbandonedStopped) ? whyBusy(view, task) : undefined;
  if (task && busy) return [view.isTaken(task) ? "running" : "blocked", busy];
  if (spec.prompt === undefined && spec.run === undefined) return ["blocked", "no plan gives it a prompt"];
  if (!task || (task.attempts === 0 && task.startedAt === undefined && !spec.triedBefore))
    return ["ready", "it has not started"];
  if (!rules.freshBudget && hasRunOutOfTime(task, view.now)) {
    return ["blocked", "its own timeout_seconds has run out; --as starts a new budget"];
  }
  if (task.worked && !isWantedAgain) return ["ready", "its work is done, and only its checks and its commit are left"];
  if (spec.manual && !rules.only)
    return ["blocked", 'its retry_policy is "manual"; name the task to run it again, or make that "safe"'];
  if (!rules.freshBudget && task.attempts >= attemptLimit(spec, rules)) {
    return ["blocked", `it has had ${task.attempts} attempts; --max-attempts allows more`];
  }
  return ["ready", `it ended as ${view.stateOf(task)}`];
}
