import type { Config } from "../../config/config";
import { secondsToMs } from "../../config/time";
import { OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import type { Draft } from "./draft";

/** The part of a spec that agents and plain commands share. */
export function baseSpec(id: string, draft: Draft, workspace: string, config: Config): TaskSpec {
  if (draft.isolation === "none" && needsWorktree(draft)) {
    throw new OmaError(
      `${draft.runner === undefined ? "candidates need" : "a runner needs"} a worktree; remove "isolation: none"`,
    );
  }
  if (draft.runner !== undefined && draft.on_conflict === "agent") {
    throw new OmaError("on_conflict: agent would run on this machine, so it cannot go with a runner");
  }
  const ms = (seconds: number | undefined): number | undefined => seconds && secondsToMs(seconds);
  return {
    id,
    agent: draft.agent,
    run: draft.run,
    workspace,
    isolated: draft.isolation === "worktree" || needsWorktree(draft) || undefined,
    copy: draft.copy,
    onConflict: draft.on_conflict === "agent" ? "agent" : undefined,
    // An agent's candidates get their vendors later.
    candidates:
      typeof draft.candidates === "number"
        ? Array.from({ length: draft.candidates }, () => ({}))
        : draft.candidates?.map(() => ({})),
    runner: draft.runner,
    setup: draft.setup,
    checks: draft.verify === undefined ? undefined : [{ command: draft.verify }],
    needs: draft.needs && [...new Set(draft.needs)],
    env: draft.env,
    retries: draft.retries,
    untilPass: draft.until_pass || undefined,
    backoffMs: ms(draft.backoff_seconds),
    timeoutMs: ms(draft.timeout_seconds),
    attemptTimeoutMs: ms(draft.attempt_timeout_seconds),
    verifyTimeoutMs: ms(draft.verify_timeout_seconds),
    idleMs: ms(draft.idle_timeout_seconds),
    reserveMs: ms(draft.reserve_seconds ?? (draft.run === undefined ? config.reserveSeconds : undefined)),
    maxMemoryMb: draft.max_memory_mb,
    maxLogMb: draft.max_log_mb,
  };
}

/** Neither racing attempts nor another host can share the user's files. */
function needsWorktree({ candidates, runner }: Draft): boolean {
  return (candidates ?? runner) !== undefined;
}
