import { OmaError } from "../../errors";
import type { Fact } from "../../journal/events";
import type { TaskSpec } from "../../journal/task-spec";
import type { Session } from "../../session/session";
import { SessionView } from "../../session/view";
import { admitOrRefuse, whyBusy } from "./assignment";

/** Makes subtasks this command's. Those that are resumed keep their conversations and their finished work. */
export async function assignSubtasks(session: Session, specs: TaskSpec[], { isResumed = false } = {}): Promise<void> {
  const { state, ownerId: owner } = session;
  const assign = (spec: TaskSpec): Fact[] => {
    const earlier = state.tasks.get(spec.id);
    if (!earlier || !isResumed) return [{ type: "tasks", owner, settings: {}, specs: [spec] }];
    return [
      { type: "claim", owner, tasks: [spec.id] },
      { type: "amend", task: spec.id, spec, redo: instructionsOf(spec) !== instructionsOf(earlier.spec) },
    ];
  };
  await admitOrRefuse(session, () => {
    const view = new SessionView(session.folder, state);
    for (const spec of specs) refuseIfTaken(view, spec);
    return specs.flatMap(assign);
  });
}

function refuseIfTaken(view: SessionView, { id, subtaskOf }: TaskSpec): void {
  const earlier = view.state.tasks.get(id);
  if (!earlier) return;
  const obstacle = earlier.spec.subtaskOf === subtaskOf ? whyBusy(view, earlier) : "another task has that id";
  if (obstacle) throw new OmaError(`cannot start ${id}: ${obstacle}`);
}

/** What a resume can change, and after which the agent must run again. */
function instructionsOf({ followUp, permissions, vendors }: TaskSpec): string {
  return JSON.stringify([followUp, permissions, vendors]);
}
