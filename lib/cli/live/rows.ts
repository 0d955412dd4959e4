import { formatDuration } from "../../config/time";
import type { TaskRecord } from "../../journal/state";
import type { TreeRecord } from "../../journal/trees";
import { isUnderWay, type SessionView, type TaskState } from "../../session/view";
import { compactCount, oneLine } from "../plain-text";
import { Activity } from "./activity";
import { groupOf } from "./board";
import { PROJECT_ROW, type Row } from "./frame";

const MAX_TEXT_LENGTH = 400;
const MAX_NAMED_NEEDS = 20;

type Doing = Pick<Row, "step" | "activity">;

/** Servers that a setup has left behind do not count. */
export function isRunning({ end, exitedAt }: TreeRecord): boolean {
  return end === undefined && exitedAt === undefined;
}

/** Turns tasks into the words of their rows. */
export class Rows {
  readonly #activities = new WeakMap<TreeRecord, Activity>();

  ofTask(view: SessionView, task: TaskRecord, state: TaskState): Row {
    const { spec, attempts, startedAt, finish, usage } = task;
    const end = isUnderWay(state) ? view.now : finish?.at;
    const { step, activity } = state === "running" ? this.#atWork(view, task) : atRest(view, task, state);
    const allowed = spec.untilPass ? 0 : (spec.retries ?? 0) + 1;
    return {
      group: groupOf(state),
      id: oneLine(spec.id),
      step: oneLine(step),
      attempt: attempts === 0 ? "" : `try ${attempts}${allowed > 1 && attempts <= allowed ? `/${allowed}` : ""}`,
      time: startedAt === undefined || end === undefined ? "" : formatDuration(end - startedAt),
      tokens: usage.tokens > 0 ? `${compactCount(usage.tokens)} tok` : "",
      activity: oneLine(activity.slice(0, MAX_TEXT_LENGTH)),
    };
  }

  ofProjectSetup(view: SessionView, tree: TreeRecord): Row {
    const time = formatDuration(view.now - tree.start.at);
    const activity = this.#activityOf(view, tree);
    return { group: "running", id: PROJECT_ROW, step: "setup", attempt: "", time, tokens: "", activity };
  }

  #activityOf({ folder, now }: SessionView, tree: TreeRecord): string {
    if (tree.start.log === undefined) return "";
    const activity = this.#activities.get(tree) ?? new Activity(folder, tree);
    this.#activities.set(tree, activity);
    return activity.describe(now);
  }

  #atWork(view: SessionView, { trees, backoffs, begun, cancelRequested }: TaskRecord): Doing {
    const [tree, backoff] = [trees.at(-1), backoffs.at(-1)];
    if (tree && isRunning(tree)) {
      const step = cancelRequested ? "stopping" : (tree.start.vendor ?? tree.start.step);
      return { step, activity: this.#activityOf(view, tree) };
    }
    const waitMs = backoff ? backoff.at + backoff.ms - view.now : 0;
    if (waitMs > 0) return { step: "back-off", activity: `again in ${formatDuration(waitMs)}: ${backoff?.reason}` };
    return { step: begun ? "caller" : "running", activity: "" };
  }
}

function atRest(view: SessionView, task: TaskRecord, state: TaskState): Doing {
  const [{ tasks }, { spec, finish }] = [view.state, task];
  if (state !== "pending")
    return { step: state, activity: view.holdupOf(task)?.reason ?? finish?.reason ?? finish?.diffstat ?? "" };
  const unmet = (spec.needs ?? []).filter((id) => !tasks.get(id)?.finish).slice(0, MAX_NAMED_NEEDS);
  return { step: state, activity: unmet.length > 0 ? `needs ${unmet.join(", ")}` : "" };
}
