// What a job is told of its task and of the session.
import type { Config } from "../../config/config";
import type { RunnerConfig } from "../../config/runners";
import type { Fact } from "../../journal/events";
import { userMessages } from "../../journal/messages";
import { readVariable } from "../../process/environment";
import { describeNeededAnswers } from "../../tasks/agent/needed-answers";
import { hasSuppliedCommand } from "../../tasks/input/under-review";
import type { Attempt } from "../../tasks/run/attempt";
import type { Link } from "../link/link";
import type { Assignment, CheckoutDescription, HostConfig } from "../link/to-host";

export function assignmentOf(
  { session, spec }: Attempt,
  runner: RunnerConfig,
  checkout: CheckoutDescription,
): Assignment {
  const { site, state, trees } = session;
  const task = state.tasks.get(spec.id);
  const passed = (runner.pass_env ?? []).map((name) => [name, readVariable(site.variables, name)]);
  const heard = userMessages(task, "delivered").flatMap((message): Fact[] => [
    message,
    { type: "delivery", skippable: true, task: spec.id, id: message.id },
  ]);
  const worked: Fact[] = task?.worked ? [{ type: "worked", skippable: true, task: spec.id }] : [];
  // Only home has the answers of other tasks, and knows which settings came with the repository under review.
  const prompt = spec.prompt && [spec.prompt, ...describeNeededAnswers(session, spec)].join("\n\n");
  const trusted = Object.entries(site.config.vendorCommands).filter(([name]) => !hasSuppliedCommand(spec, name, site));
  return {
    sessionId: session.id,
    spec: { ...spec, prompt, runner: undefined, needs: undefined },
    config: hostConfigOf({ ...site.config, vendorCommands: Object.fromEntries(trusted) }),
    graceMs: trees.graceMs,
    variables: Object.fromEntries(passed),
    checkout,
    records: [...heard, ...worked],
  };
}

export function hostConfigOf({ spare, vendorCommands, prices }: Config): HostConfig {
  return { spare, vendorCommands, prices };
}

/** Returns a function that sends a job whatever has changed in the session since its last call. */
export function keepInformed({ session, spec, scope }: Attempt, link: Link): () => void {
  const sentMessages = new Set<string>();
  let sentStanding: string | undefined;
  return () => {
    const { quotas, trees, clock, state } = session;
    const vendors = (spec.vendors ?? []).map((vendor) => ({
      vendor,
      refusal: quotas.findRefusal(vendor),
      interruption: quotas.findInterruption(vendor),
    }));
    const cap = {
      costUsd: quotas.lowest("costUsd"),
      tokens: quotas.lowest("tokens"),
      usagePercent: quotas.lowest("usagePercent"),
    };
    const standing = JSON.stringify([scope.deadline, vendors, cap, trees.skipsGrace]);
    if (standing !== sentStanding) {
      sentStanding = standing;
      const leftMs = Number.isFinite(scope.deadline) ? scope.deadline - clock.now() : undefined;
      void link.send({ type: "standing", standing: { leftMs, vendors, cap, skipsGrace: trees.skipsGrace } });
    }
    for (const message of userMessages(state.tasks.get(spec.id), "queued")) {
      if (!sentMessages.has(message.id)) void link.send({ type: "record", record: message });
      sentMessages.add(message.id);
    }
  };
}
