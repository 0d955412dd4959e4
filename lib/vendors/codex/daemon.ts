// Codex's terminal UI hands its work to a daemon that all of the user's windows share. Work there would outlive the
// deadline, and a daemon that started inside oma's tree would be ended under the other windows.
import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import type { CallSite } from "../../config/call-site";
import { resolveCommand } from "../../process/program";
import { readHead } from "../../session/logs";

const FLAG = "--no-daemon";
const HELP_PATIENCE_MS = 5000;

/** These say where the work runs already. */
const OWN_CHOICE = /^(--no-daemon|--remote(=.*)?|--cloud)$/;
/** The subcommands that never open a conversation in the terminal UI, and that scripts run most. */
const HEADLESS = ["exec", "e", "review"];

/** Takes a command line that starts Codex, and adds the flag that keeps its work in its own process. */
export function withoutDaemon(argv: string[], site: CallSite): string[] {
  const [program = "", ...words] = argv;
  if (HEADLESS.includes(words[0] ?? "") || words.some((word) => OWN_CHOICE.test(word))) return argv;
  return predatesDaemon(program, site) ? argv : [program, FLAG, ...words];
}

/** Such a Codex would refuse the flag. A user's own wrapper script may do anything, so it is not run for a trial. */
function predatesDaemon(program: string, { cwd, variables }: CallSite): boolean {
  const call = resolveCommand([program, "--help"], cwd, variables);
  const path = realpathSync(call.program);
  if (readHead(path, 2).startsWith("#!") && !path.includes("@openai")) return false;
  const env = { ...variables, ...call.variables };
  const options = { cwd, env, timeout: HELP_PATIENCE_MS, killSignal: "SIGKILL", windowsHide: true } as const;
  const { status, stdout } = spawnSync(call.program, call.argv.slice(1), options);
  return status === 0 && !stdout.includes(FLAG);
}
