// What a keeper is told about a step.
import { formatDeadline } from "../config/time";
import { randomId } from "../journal/names";
import type { Variables } from "../process/environment";
import { resolveCommand } from "../process/program";
import type { Launch, Stream } from "../process/protocol";
import { endingsFile } from "./endings";
import { createLogFile, maxLogBytes, nameInSession } from "./logs";
import type { Scope } from "./scope";
import type { Session } from "./session";
import type { StepRequest } from "./step-request";

export interface PreparedLaunch {
  launch: Omit<Launch, "environment" | "deadline">;
  /** Adds what depends on the deadline, which admission may yet move. */
  completeLaunch(): Launch;
}

/** Finds the program and makes the logs. Throws if the command cannot be run. */
export function prepareLaunch(session: Session, request: StepRequest): PreparedLaunch {
  const { environment, spare, graceMs } = session.trees;
  const { stdio, sharing, env } = request;
  // Only a PATH matters elsewhere; a Windows shim may read any variable.
  const envMatters = env?.PATH !== undefined || process.platform === "win32";
  const searched = envMatters ? { ...environment.variables, ...env } : environment.variables;
  const { program, argv, variables } = resolveCommand(request.command, request.cwd, searched);
  const stdout = prepareOutput(session, request, stdio.stdout);
  const stderr = stdio.stderr === stdio.stdout ? stdout : prepareOutput(session, request, stdio.stderr);

  const launch: PreparedLaunch["launch"] = {
    program,
    argv,
    cwd: sharing?.folder === request.cwd ? "" : request.cwd,
    streams: [inputOf(request), stdout, stderr],
    maxLogBytes: maxLogBytes(session.state.tasks.get(request.task ?? "")?.spec.maxLogMb),
    endings: endingsFile(session.folder),
    ignoredSignals: sharing?.ignoredSignals,
    maxOpenFiles: sharing?.maxOpenFiles,
    marker: randomId(),
    spare,
    graceMs: Math.min(graceMs, request.maxGraceMs ?? Infinity),
  };
  const completeLaunch = (): Launch => ({
    ...launch,
    environment: environment.block({
      ...env,
      ...variables,
      ...sessionVariables(session, request.scope, launch.marker),
    }),
    deadline: keepersDeadline(session, request),
  });
  return { launch, completeLaunch };
}

/** What a setup leaves running may outlive its task, and a keeper's deadline cannot be moved later. */
export function keepersDeadline(session: Session, request: StepRequest): number {
  return session.clock.toUptime((request.kind === "setup" ? session : request).scope.deadline);
}

function inputOf({ stdio: { stdin, replay } }: StepRequest): Stream {
  if (stdin !== undefined) return { route: "file", path: stdin };
  return replay === undefined ? { route: "inherit" } : { route: "replay", path: replay };
}

function prepareOutput({ folder }: Session, { catchUp }: StepRequest, path: string | undefined): Stream {
  if (path === undefined) return { route: "inherit" };
  const name = nameInSession(folder, path);
  if (name !== undefined) createLogFile(path, "", "a");
  if (!name?.endsWith(".log")) return { route: "file", path };
  return { route: catchUp ? "followed-log" : "log", path };
}

/** What a tree gets on top of this command's environment. */
function sessionVariables({ id, journal, trees }: Session, scope: Scope, marker: string): Variables {
  const markers = trees.environment.variables.OMA_EXECUTION_OWNER;
  return {
    OMA_EXECUTION_DEADLINE: formatDeadline(scope.deadline),
    OMA_EXECUTION_ID: id,
    OMA_EXECUTION_STATE: journal.path,
    OMA_EXECUTION_OWNER: markers ? `${markers},${marker}` : marker,
  };
}
