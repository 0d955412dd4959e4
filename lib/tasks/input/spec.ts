import type { Config } from "../../config/config";
import { secondsToMs } from "../../config/time";
import type { TaskSpec } from "../../journal/records";
import type { Draft } from "./draft";

/** The part of a spec that agents and plain commands share. */
export function baseSpec(id: string, draft: Draft, workspace: string, config: Config): TaskSpec {
  const ms = (seconds: number | undefined): number | undefined => seconds && secondsToMs(seconds);
  return {
    id,
    agent: draft.agent,
    run: draft.run,
    workspace,
    isolated: draft.isolation === "worktree" || undefined,
    setup: draft.setup,
    checks: draft.verify === undefined ? undefined : [{ command: draft.verify }],
    needs: draft.needs && [...new Set(draft.needs)],
    env: draft.env,
    retries: draft.retries,
    backoffMs: ms(draft.backoff_seconds),
    timeoutMs: ms(draft.timeout_seconds),
    idleMs: ms(draft.idle_timeout_seconds),
    reserveMs: ms(draft.reserve_seconds ?? (draft.run === undefined ? config.reserveSeconds : undefined)),
    maxMemoryMb: draft.max_memory_mb,
  };
}
