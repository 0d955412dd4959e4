import { join } from "node:path";
import { randomId } from "../../journal/names";
import { LOGS } from "../../journal/store/locations";
import type { Command } from "../../process/command";
import type { Session } from "../../session/session";
import { runStep } from "../../session/step";
import { type Attempt, fileOf, runAttemptStep, unattended } from "./attempt";
import { COMPLETED, failedBy, judgeStep, stopped, type Verdict } from "./verdict";

/** In order, up to the first that fails. */
export async function runProjectSetups(session: Session, commands: Command[]): Promise<Verdict> {
  for (const command of commands) {
    const verdict = await runProjectSetup(session, command);
    if (verdict.outcome !== "completed") return verdict;
  }
  return COMPLETED;
}

async function runProjectSetup(session: Session, command: Command): Promise<Verdict> {
  const log = join(session.folder, LOGS, `setup-${randomId()}.log`);
  const cwd = session.site.project.root ?? session.state.header?.root ?? session.site.cwd;
  const request = {
    kind: "setup",
    command,
    cwd,
    env: { PWD: cwd },
    stdio: unattended(log),
    scope: session.scope,
  } as const;
  const result = await runStep(session, request);
  return judgeStep(result, "the project's setup", log);
}

/** Runs each task's setup once per workspace. If one fails, the next attempt that needs it tries again. */
export class WorkspaceSetups {
  readonly #runs = new Map<string, Promise<Verdict>>();

  async ensure(attempt: Attempt): Promise<Verdict> {
    const command = attempt.spec.setup;
    if (command === undefined) return COMPLETED;
    const key = JSON.stringify([attempt.cwd, command]);
    for (let other = this.#runs.get(key); other; other = this.#runs.get(key)) {
      await attempt.scope.until(other);
      if (attempt.scope.stop) return stopped(attempt.scope.stop, "(during setup)");
      if ((await other).outcome === "completed") return COMPLETED;
    }
    const log = fileOf(attempt, "setup.log");
    const run = runAttemptStep(attempt, { kind: "setup", command, stdio: unattended(log) })
      .then((result) => judgeStep(result, "setup", log), failedBy)
      .then((verdict) => {
        if (verdict.outcome !== "completed") this.#runs.delete(key);
        return verdict;
      });
    this.#runs.set(key, run);
    return run;
  }
}
