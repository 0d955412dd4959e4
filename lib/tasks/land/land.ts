import { errorMessage } from "../../errors";
import type { Landing } from "../../journal/landing";
import type { TaskRecord } from "../../journal/state";
import type { Session } from "../../session/session";
import type { SessionView } from "../../session/view";
import { type LandOrder, targetNameOf } from "./order";
import { Results } from "./results";
import { landRound } from "./round";
import { branchedNeeds, splitIntoRounds } from "./selection";
import { TrialRunner } from "./trials";

/** Lands what can be landed, under the session's budget, and gives a result for every task. `view` is of the source. */
export async function landTasks(session: Session, order: LandOrder, view: SessionView): Promise<Landing[]> {
  const results = new Results(order);
  for (const task of order.tasks) {
    const reason = whyNotReady(view, task);
    if (reason) results.settle(task, { status: "skipped", reason });
  }
  const rounds = splitIntoRounds(
    order.tasks.filter((task) => !results.of(task)),
    (task) => JSON.stringify([task.worktree?.repository, targetNameOf(order, task)]),
    ({ spec }) => branchedNeeds(order.source, spec.id),
  );
  const trials = new TrialRunner(session, order);
  for (const tasks of rounds) {
    try {
      await landRound({ session, order, results, trials }, tasks);
    } catch (error) {
      const stop = session.scope.check();
      const result = stop
        ? ({ status: "skipped", reason: `${stop.detail} (before it had landed)` } as const)
        : ({ status: "failed", reason: errorMessage(error) } as const);
      for (const task of tasks) results.settle(task, result);
    }
  }
  trials.release();
  return results.all;
}

function whyNotReady(view: SessionView, task: TaskRecord): string | undefined {
  if (!task.spec.isolated) return "it worked in its workspace, and has no branch";
  const state = view.stateOf(task);
  if (state !== "completed") return `it has not completed (${state})`;
  return task.worktree ? undefined : "it has no branch";
}
