import type { TaskRecord } from "../../journal/state";
import type { TaskSpec } from "../../journal/task-spec";
import type { SessionView } from "../../session/view";
import { inDependencyOrder } from "../input/graph";
import { whyBusy } from "../run/assignment";

const DEFAULT_MAX_ATTEMPTS = 3;

export interface Decision {
  spec: TaskSpec;
  status: "reused" | "ready" | "running" | "blocked";
  reason: string;
}

export interface ResumeRules {
  maxAttempts?: number;
  /** The tasks move to a new session, where their attempts and clocks start afresh. */
  freshBudget?: boolean;
  /** What a dead command has left running will have been stopped first. */
  assumeAbandonedStopped?: boolean;
}

/** The first try included. A task that asks for more retries gets them. */
export function attemptLimit(spec: TaskSpec, { maxAttempts }: ResumeRules): number {
  return maxAttempts ?? Math.max(DEFAULT_MAX_ATTEMPTS, (spec.retries ?? 0) + 1);
}

/** What a resume would do with each task, in the order given. */
export function decideResume(view: SessionView, specs: TaskSpec[], rules: ResumeRules): Decision[] {
  const decisions = new Map<string, Decision>();
  for (const spec of inDependencyOrder(specs)) {
    let [status, reason] = decide(view, spec, view.state.tasks.get(spec.id), rules);
    const unmet = spec.needs?.map((id) => decisions.get(id)).find((need) => /running|blocked/.test(need?.status ?? ""));
    if (status === "ready" && unmet)
      [status, reason] = ["blocked", `it needs ${unmet.spec.id}, which is ${unmet.status}`];
    decisions.set(spec.id, { spec, status, reason });
  }
  return specs.map((spec) => decisions.get(spec.id) ?? { spec, status: "blocked", reason: "its needs form a cycle" });
}

function decide(
  view: SessionView,
  spec: TaskSpec,
  task: TaskRecord | undefined,
  rules: ResumeRules,
): [Decision["status"], string] {
  if (task?.finish?.outcome === "completed") return ["reused", "it has completed"];
  const busy = task && (view.isTaken(task) || !rules.assumeAbandonedStopped) ? whyBusy(view, task) : undefined;
  if (task && busy) return [view.isTaken(task) ? "running" : "blocked", busy];
  if (spec.prompt === undefined && spec.run === undefined) return ["blocked", "no plan gives it a prompt"];
  if (!task || (task.attempts === 0 && !spec.triedBefore)) return ["ready", "it has not started"];
  if (task.worked) return ["ready", "its work is done; its checks and its commit are left"];
  if (spec.manual) return ["blocked", 'its retry_policy is "manual"; run it again yourself, or make that "safe"'];

  if (!rules.freshBudget && task.attempts >= attemptLimit(spec, rules)) {
    return ["blocked", `it has had ${task.attempts} attempts; --max-attempts allows more`];
  }
  if (!rules.freshBudget && view.now >= (task.startedAt ?? view.now) + (spec.timeoutMs ?? Infinity)) {
    return ["blocked", "its own timeout_seconds has run out; --as starts a new budget"];
  }
  return ["ready", `it ended as ${view.stateOf(task)}`];
}

export function isHeldBack({ status }: Decision): boolean {
  return status === "running" || status === "blocked";
}
