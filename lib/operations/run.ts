import { exitCodeOf, type Stop } from "../journal/stops";
import { resolveCommand } from "../process/program";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import type { TaskOptions } from "../tasks/input/draft";
import { baseSpec } from "../tasks/input/spec";
import { assignJob } from "../tasks/run/assignment";
import type { Wiring } from "../tasks/run/command-worker";
import { runJob } from "../tasks/run/engine";
import type { Verdict } from "../tasks/run/verdict";
import { exitCodeOfJob } from "./exit-codes";
import type { Observer } from "./observer";
import { supervise } from "./supervise";

export interface RunRequest extends OpenRequest {
  argv: string[];
  options: TaskOptions;
  /** Connects the command to the caller's input and output. */
  connect(session: Session): Promise<Connection>;
}

export interface Connection extends Wiring {
  /** Returns the stop that cut the output short, if one did. */
  finish?(): Promise<Stop | undefined>;
}

/** Runs any command under the budget, in the foreground. */
export async function runCommand(
  request: RunRequest,
  observer: Observer,
): Promise<{ exitCode: number; verdict?: Verdict }> {
  const { site, argv, options } = request;
  const spec = baseSpec("run", { ...options, run: argv }, site.cwd, site.config);
  resolveCommand(argv, site.cwd, site.variables);
  return supervise({ ...request, disposable: true }, observer, async (session) => {
    const job = await assignJob(session, { specs: [spec], settings: {}, defaultIds: [spec.id] });
    const wiring = await request.connect(session);
    const verdicts = await runJob(session, job, { wiring });
    const cutShortBy = await wiring.finish?.();
    const [verdict] = verdicts.values();
    return { verdict, exitCode: cutShortBy ? exitCodeOf(cutShortBy) : exitCodeOfJob(session, verdicts, "task") };
  });
}
