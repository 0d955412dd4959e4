import { resolve } from "node:path";
import { requireFolder } from "../config/project";
import { OmaError } from "../errors";
import { checkName } from "../journal/names";
import { runCommandIn } from "../operations/command";
import { sharingOfConsole } from "../process/windows/login";
import { NULL_DEVICE } from "../session/logs";
import type { Session } from "../session/session";
import { baseSpec } from "../tasks/input/spec";
import { unattended } from "../tasks/run/attempt";
import type { Wiring } from "../tasks/run/command-worker";
import { readArgument, readOptions, SCHEMAS } from "./arguments";
import { Call } from "./call";
import type { RunOptions, RunResult } from "./types";

const WIRINGS: Record<NonNullable<RunOptions["stdio"]>, () => Wiring> = {
  log: () => ({ stdio: unattended }),
  inherit: () => ({ stdio: () => ({}), sharing: sharingOfConsole() }),
  ignore: () => ({ stdio: () => unattended(NULL_DEVICE) }),
};

export async function run(session: Session, command: unknown, options: unknown): Promise<RunResult> {
  const words = readArgument("command", command, SCHEMAS.command);
  const { id, cwd, stdio = "log", signal, ...draft } = readOptions(options, SCHEMAS.run);
  if (draft.idle_timeout_seconds !== undefined && stdio !== "log")
    throw new OmaError('idleTimeoutSeconds needs stdio: "log"');
  const workspace = cwd === undefined ? process.cwd() : requireFolder(resolve(cwd), "cwd");
  const spec = baseSpec(checkName(id ?? "run", "id"), { ...draft, run: words }, workspace, session.site.config);

  const call = new Call(session, signal);
  await call.unlessRefused(() =>
    runCommandIn(session, { spec, hasDefaultId: id === undefined, wiring: WIRINGS[stdio]() }, call),
  );
  return call.runResult();
}
