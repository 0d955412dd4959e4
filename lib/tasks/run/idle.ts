import { formatDuration } from "../../config/time";
import { AwakeClock } from "../../process/awake-clock";
import type { Stdio } from "../../process/protocol";
import { onHeartbeat } from "../../session/heartbeat";
import { LogFollower } from "../../session/log-follower";
import type { Scope } from "../../session/scope";

export interface Watched {
  stdio: Stdio;
  /** Whether the step is at work although it prints nothing, as an agent is while its tool runs. */
  isBusy?(): boolean;
}

/** Ends `scope` once the step has been silent for `idleMs`. Returns how to stop watching. */
export function stopWhenIdle(scope: Scope, step: Watched, idleMs: number): () => void {
  const logs = [step.stdio.stdout, step.stdio.stderr].flatMap((path) => (path ? new LogFollower(path) : []));
  const clock = new AwakeClock();
  let latest = { bytes: 0, at: 0 };
  return onHeartbeat(() => {
    const current = { bytes: logs.reduce((sum, log) => sum + log.measure(), 0), at: clock.now() };
    if (current.bytes !== latest.bytes || step.isBusy?.()) latest = current;
    if (current.at - latest.at < idleMs) return;
    scope.end({ reason: "idle", detail: `no output for ${formatDuration(idleMs)}` });
  });
}
