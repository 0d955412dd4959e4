import { runStep, type StepRequest, type StepResult } from "../session/step";
import type { HeldFiles } from "./held-files";

const START_TRIES = 4;

/** Runs a step whose files may be deleted at any moment, even between their creation and its start. */
export async function runLoggedStep(files: HeldFiles, request: StepRequest): Promise<StepResult> {
  files.holdLogs(request.stdio);
  for (let tries = 1; ; tries++) {
    const result = await runStep(files.session, { ...request, isCharged: tries > 1 });
    const wereDeleted = await files.writeBack();
    if (result.started || result.stop || !wereDeleted || tries === START_TRIES) return result;
  }
}
