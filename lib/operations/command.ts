import type { TaskSpec } from "../journal/task-spec";
import type { Session } from "../session/session";
import { assignJob } from "../tasks/run/assignment";
import type { Wiring } from "../tasks/run/command-worker";
import { runJob } from "../tasks/run/engine";
import type { Observer } from "./observer";

export interface CommandRequest {
  spec: TaskSpec;
  /** Whether oma made the task's id up, and may number it. */
  hasDefaultId: boolean;
  wiring: Wiring;
}

/** Runs one command in a session that stays open. The journal says how it went. */
export async function runCommandIn(session: Session, request: CommandRequest, observer: Observer): Promise<void> {
  const { spec, hasDefaultId, wiring } = request;
  const job = await assignJob(session, { specs: [spec], settings: {}, defaultIds: hasDefaultId ? [spec.id] : [] });
  const onEnd = observer.onWork?.(session, job.specs);
  await runJob(session, job, { wiring }).finally(onEnd);
}
