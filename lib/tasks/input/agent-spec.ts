import type { Config } from "../../config/config";
import { secondsToMs } from "../../config/time";
import type { TaskSpec } from "../../journal/task-spec";
import type { Draft } from "./draft";
import { chooseVendors } from "./vendor-choice";

/** The part of a spec that only an agent has. */
export function agentSpec(draft: Draft, config: Config): Partial<TaskSpec> {
  const { permissions, args, allow, network, warn_seconds: warn, candidates } = draft;
  const rivals = typeof candidates === "number" ? Array.from({ length: candidates }, () => ({})) : candidates;
  return {
    ...chooseVendors(draft, config),
    permissions,
    args,
    allow: allow === undefined ? undefined : [allow].flat(),
    network,
    warnMs: warn && secondsToMs(warn),
    candidates: rivals?.map((rival) => chooseVendors(withRival(draft, rival), config)),
  };
}

/** A candidate that names a vendor or a model takes neither from the task: the task's may not fit its own. */
function withRival(draft: Draft, { vendor, model }: Pick<Draft, "vendor" | "model">): Draft {
  return (vendor ?? model) === undefined ? draft : { ...draft, vendor, model };
}
