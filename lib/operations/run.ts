import { rmSync } from "node:fs";
import { join } from "node:path";
import { exitCodeOfError, OmaError } from "../errors";
import { exitCodeOf, type Stop } from "../journal/stops";
import { LOGS } from "../journal/store/folders";
import { resolveCommand } from "../process/program";
import { createLogFile, readTail } from "../session/logs";
import type { OpenRequest } from "../session/open";
import type { Session } from "../session/session";
import type { TaskOptions } from "../tasks/input/draft";
import { baseSpec } from "../tasks/input/spec";
import { assignJob, type Job } from "../tasks/run/assignment";
import type { Wiring } from "../tasks/run/command-worker";
import { runJob, type Verdicts } from "../tasks/run/engine";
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
  /** Stdin is a pipe or a file, which a first attempt would leave empty for the next. */
  hasInputToUseUp?: boolean;
  /** Returns the stop that cut the output short, if one did. */
  finish?(): Promise<Stop | undefined>;
}

export interface RunOutcome {
  exitCode: number;
  verdict?: Verdict;
  /** The end of what a failed check wrote. Its log goes when an unnamed session does. */
  checkOutput: string;
}

const CHECK_OUTPUT_BYTES = 16 * 1024;

/** Runs any command under the budget, in the foreground. */
export async function runCommand(request: RunRequest, observer: Observer): Promise<RunOutcome> {
  const { site, options } = request;
  const argv = request.argv.some((word) => /codex/i.test(word))
    ? (await import("../vendors/codex/daemon")).withoutDaemon(request.argv, site)
    : request.argv;
  const spec = baseSpec("run", { ...options, run: argv }, site.cwd, site.config);
  requireProgram(request);
  return supervise({ ...request, disposable: true }, observer, async (session) => {
    const job = await assignJob(session, { specs: [spec], settings: {}, defaultIds: [spec.id] });
    const wiring = await request.connect(session);
    const verdicts = await runConnected(session, job, wiring);
    const cutShortBy = await wiring.finish?.();
    const [verdict] = verdicts.values();
    const checkLog = verdict?.outcome !== "completed" && verdict?.cause === "check" ? verdict.log : undefined;
    const checkOutput = readTail(checkLog, CHECK_OUTPUT_BYTES).trimEnd();
    return {
      verdict,
      checkOutput,
      exitCode: cutShortBy ? exitCodeOf(cutShortBy) : exitCodeOfJob(session, verdicts, "task"),
    };
  });
}

/** The saved input goes with the run, since it may be large or secret. */
async function runConnected(session: Session, job: Job, wiring: Connection): Promise<Verdicts> {
  const mayRetry = job.specs.some(({ retries, untilPass }) => retries || untilPass);
  if (!mayRetry || !wiring.hasInputToUseUp) return runJob(session, job, { wiring });
  const replay = join(session.folder, LOGS, `${session.ownerId}.stdin`);
  createLogFile(replay);
  return runJob(session, job, { wiring: { ...wiring, replay } }).finally(() => rmSync(replay, { force: true }));
}

/** Fails before a session is opened. */
function requireProgram({ site, argv, command }: RunRequest): void {
  try {
    resolveCommand(argv, site.cwd, site.variables);
  } catch (error) {
    const [first = ""] = argv;
    if (command !== "run" || !/^[\d.]+[smhd]?$/.test(first)) throw error;
    const advice = `use "oma timeout ${first} COMMAND", or "oma run --timeout ${first} COMMAND"`;
    throw new OmaError(`${first}: command not found; for a time limit, ${advice}`, exitCodeOfError(error));
  }
}
