import type { Variables } from "../../process/environment";
import type { Scope } from "../../session/scope";
import type { AgentLaunch } from "../../vendors/launcher";
import type { Vendor } from "../../vendors/vendor";
import type { Attempt } from "../run/attempt";
import type { Failure } from "../run/verdict";
import { brief } from "./briefing";

export interface LaunchRequest {
  attempt: Attempt;
  /** The agent's own, which ends early if time is reserved for the checks. */
  scope: Scope;
  vendor: Vendor;
  /** The environment that the agent would otherwise get. */
  inherited: Variables;
  /** The vendor's id of a conversation to continue. */
  conversation?: string;
  lastFailure?: Failure;
}

export interface PreparedLaunch extends AgentLaunch {
  prompt: string;
  /** Call it once the agent's tree is gone. */
  finish(): void;
}

/** What to start an agent with. */
export function prepareLaunch({
  attempt,
  scope,
  vendor,
  inherited,
  conversation,
  lastFailure,
}: LaunchRequest): PreparedLaunch {
  const { session, spec } = attempt;
  const facts = {
    now: session.clock.now(),
    deadline: scope.deadline,
    continues: conversation !== undefined,
    lastFailure,
  };
  const prompt = brief(spec.prompt ?? "", facts);
  const launch = vendor.launch({
    prompt,
    permissions: spec.permissions ?? "workspace",
    model: vendor.name === spec.vendors?.[0] ? spec.model : undefined,
    conversation,
    env: inherited,
  });
  return { ...launch, prompt, finish: () => {} };
}
