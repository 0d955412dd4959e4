// A killed oma cannot run `on_finish`, and that is the end that a user most wants to hear of. So a second oma stands by.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { EXIT } from "../errors";
import { holdsSession } from "../journal/store/locations";
import { PACKAGE_ROOT } from "../package-root";
import { pollUntil } from "../process/wait";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import { type SessionView, viewJournal } from "../session/view";
import type { Observer } from "./observer";
import { isPartOfAnotherJob, runOnFinish } from "./on-finish";
import { supervise } from "./supervise";

/** After the grace, for the keepers to kill what is left. */
const KILL_PATIENCE_MS = 1000;

interface Orders {
  request: OpenRequest & { folder: string };
  /** The oma that is stood in for. */
  ownerId: string;
  taskIds: string[];
  graceMs: number;
}

/** Call it as a job starts. The returned function runs `on_finish` at the job's end, in place of the standby. */
export function armOnFinish(
  session: Session,
  taskIds: string[],
): (exitCode: number, observer: Observer) => Promise<void> {
  // A program that uses the library may run hundreds of jobs at once, and may not be Node's own executable.
  const isLibrary = session.state.owners.get(session.ownerId)?.join.command === "library";
  const dismiss = isLibrary || isPartOfAnotherJob(session) ? undefined : startStandby(session, taskIds);
  return async (exitCode, observer) => {
    await dismiss?.();
    await runOnFinish(session, { taskIds, exitCode }, observer);
  };
}

/** The standby's part. Its input ends only when the oma that wrote it has died. */
export async function standIn(input: Buffer, observer: Observer): Promise<void> {
  const { request, ownerId, taskIds, graceMs }: Orders = deserialize(input);
  if (!holdsSession(request.folder)) return;
  await supervise(request, observer, async (session) => {
    // A dying process may close its end of the pipe before it gives up its lock.
    const isOver = (view: SessionView): boolean => !view.isAlive(ownerId) && view.survivors().length === 0;
    await pollUntil(() => isOver(viewJournal(session.journal)), graceMs + KILL_PATIENCE_MS);
    await runOnFinish(session, { taskIds, exitCode: EXIT.error }, observer);
    return { exitCode: undefined };
  });
}

/** The returned function ends the standby. The job goes on without one that could not be started. */
function startStandby({ site, folder, ownerId, trees }: Session, taskIds: string[]): () => Promise<void> {
  // The process's own environment is no plain object, and cannot be serialised.
  const request = { site: { ...site, variables: { ...site.variables } }, folder, command: "on_finish" };
  const orders: Orders = { request, ownerId, taskIds, graceMs: trees.graceMs };
  const standby = spawn(process.execPath, [join(PACKAGE_ROOT, "bin", "oma.js"), "agent", "standby"], {
    cwd: PACKAGE_ROOT,
    env: site.variables,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    windowsHide: true,
  });
  const ended = new Promise((resolve) => standby.once("exit", resolve).on("error", resolve));
  standby.stdin?.on("error", () => {}).write(serialize(orders));
  return async () => {
    standby.kill("SIGKILL");
    await ended;
    standby.stdin?.destroy();
  };
}
