import type { Config } from "../../config/config";
import type { Permissions } from "../../config/permissions";
import { OmaError } from "../../errors";
import type { TaskSpec } from "../../journal/task-spec";
import type { Command } from "../../process/command";
import { chooseVendors } from "../input/vendor-choice";

/** New words or settings for tasks that are resumed. */
export interface Amendment {
  message?: string;
  permissions?: Permissions;
  /** Added to the commands that the agent may run. */
  allow?: string | string[];
  network?: boolean;
  verify?: Command;
  vendor?: string;
}

export function amendsAnything(amendment: Amendment = {}): boolean {
  return amendsTheAgent(amendment) || amendment.verify !== undefined;
}

/** Whether the agent must run again, even if its work was done. A new check alone needs only that check. */
export function amendsTheAgent({ message, permissions, allow, network, vendor }: Amendment = {}): boolean {
  return (message ?? permissions ?? allow ?? network ?? vendor) !== undefined;
}

export function amend(spec: TaskSpec, amendment: Amendment, config: Config): TaskSpec {
  const { message, permissions, allow, network, verify, vendor } = amendment;
  if (message?.trim() === "") throw new OmaError("the message is empty");
  // A plan's checks, which name their folder, are required whatever the task's own check is.
  const required = spec.checks?.filter(({ cwd }) => cwd !== undefined) ?? [];
  const checks = verify === undefined ? spec.checks : [{ command: verify }, ...required];
  if (spec.run !== undefined) return { ...spec, checks };

  const [, ...fallbacks] = spec.vendors ?? [];
  const chosen = chooseVendors({ agent: spec.agent, vendor }, config);
  const keepsVendor = vendor === undefined || chosen.vendors?.[0] === spec.vendors?.[0];
  return {
    ...spec,
    ...(!keepsVendor && chooseVendors({ agent: spec.agent, vendor, fallback_vendors: fallbacks }, config)),
    candidates: vendor === undefined ? spec.candidates : spec.candidates?.map(() => chosen),
    checks,
    permissions: permissions ?? spec.permissions,
    allow: allow ? (spec.allow ?? []).concat(allow) : spec.allow,
    network: network ?? spec.network,
    followUp: message ?? spec.followUp,
  };
}
