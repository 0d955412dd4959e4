import { EXIT } from "../errors";
import { exitCodeOf } from "../journal/stops";
import type { Session } from "../session/session";
import type { Verdicts } from "../tasks/run/engine";

/** `task`: the exit code of the job's one task, as from `run` and `spawn`. `job`: one for all, as from `parallel`. */
export type ExitRule = "task" | "job";

export function exitCodeOfJob(session: Session, verdicts: Verdicts, rule: ExitRule): number {
  const unfinished = [...verdicts.values()].filter(({ outcome }) => outcome !== "completed");
  // A task may have failed because of a stop that this command has not seen yet, such as its folder's deletion.
  const stop = unfinished.length > 0 ? session.poll() : session.scope.stop;
  if (stop && stop.reason !== "timeout") return exitCodeOf(stop);
  if (unfinished.length === 0 || rule === "task") return unfinished[0]?.exitCode ?? EXIT.ok;
  const reasons = new Set(unfinished.map((verdict) => verdict.stop?.reason));
  if (reasons.has("timeout") || reasons.has("reserve")) return EXIT.timeout;
  return reasons.has("quota") || reasons.has("usage-limit") ? EXIT.quota : EXIT.failed;
}
