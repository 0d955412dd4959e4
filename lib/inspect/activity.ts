import type { CallSite } from "../config/call-site";
import type { SessionView } from "../session/view";

/** Whether any other command is at work in the session, or a begun run is open. */
export function isBusy(view: SessionView, caller: Pick<CallSite, "variables">): boolean {
  const others = view.liveOwners().filter((owner) => !enclosesCaller(view, owner, caller));
  return others.length > 0 || [...view.state.tasks.values()].some((task) => task.begun && view.isTaken(task));
}

/** An agent that waits for its own session must not wait for the oma command that runs the agent. */
export function enclosesCaller(
  { state }: SessionView,
  owner: string | undefined,
  { variables }: Pick<CallSite, "variables">,
): boolean {
  const markers = (variables.OMA_EXECUTION_OWNER ?? "").split(",");
  return owner !== undefined && markers.some((tree) => state.trees.get(tree)?.start.owner === owner);
}
