import { errorMessage, exitCodeOfError } from "../errors";
import { exitCodeOf, type Stop } from "../journal/stops";
import type { Keeper } from "../process/keeper";
import type { Launch } from "../process/protocol";
import { nameInSession } from "./logs";
import type { Session } from "./session";
import { prepareLaunch } from "./step-launch";
import type { StepRequest, StepResult } from "./step-request";
import { RunningStep } from "./step-running";

export type { RunningTree, StepHooks, StepRequest, StepResult } from "./step-request";

const NOTHING_RAN = { started: false, survivors: [] };

/** Admits a command, runs it, and returns when its whole tree is gone. Only what `setup` leaves lives on. */
export async function runStep(session: Session, request: StepRequest): Promise<StepResult> {
  let step: RunningStep | Stop;
  try {
    step = request.scope.check() ?? (await start(session, request));
  } catch (error) {
    return { ...NOTHING_RAN, exitCode: exitCodeOfError(error), error: errorMessage(error) };
  }
  return step instanceof RunningStep ? step.supervise() : { ...NOTHING_RAN, exitCode: exitCodeOf(step), stop: step };
}

async function start(session: Session, request: StepRequest): Promise<RunningStep | Stop> {
  const { keepers } = session.trees;
  const { launch, completeLaunch } = prepareLaunch(session, request);
  const keeper = keepers.acquire(request.sharing);
  let step: RunningStep | undefined;
  try {
    const refusal = await admit(session, request, launch, keeper);
    if (refusal) return refusal;
    const { stop } = request.scope;
    if (stop) {
      session.ledger.record({ type: "end", tree: launch.marker, stop: stop.reason });
      return stop;
    }
    step = new RunningStep(session, request, keeper, completeLaunch());
    if (!request.sharing) keepers.startReserve();
    return step;
  } finally {
    if (!step) keepers.release(keeper, true);
  }
}

/** The keeper is on record before the command starts, so that no tree ever runs which the journal cannot find. */
function admit(
  session: Session,
  { kind: step, task, attempt, vendor, scope, stdio }: StepRequest,
  { marker, graceMs, spare }: Pick<Launch, "marker" | "graceMs" | "spare">,
  keeper: Keeper,
): Promise<Stop | undefined> {
  return session.admit({
    scope,
    agent: vendor === undefined ? undefined : { vendor },
    facts: () => [
      {
        type: "start",
        tree: marker,
        owner: session.ownerId,
        task,
        attempt,
        step,
        vendor,
        keeper: keeper.identity,
        graceMs,
        spare: spare.length > 0 ? spare : undefined,
        // The stdout of git is an answer to oma, and is not kept.
        log: nameInSession(session.folder, step === "git" ? stdio.stderr : stdio.stdout),
      },
    ],
  });
}
