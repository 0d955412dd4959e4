import type { TaskSpec } from "../journal/task-spec";
import type { Session } from "../session/session";

/** How a front follows an operation. Operations print nothing themselves. */
export interface Observer {
  notice(message: string): void;
  /** The operation has joined a session. The returned function is called once it has left. */
  onJoin?(session: Session): () => void;
  /** These tasks are about to run. The returned function is called once they have ended. */
  onWork?(session: Session, specs: TaskSpec[]): () => void;
}
