// Codex's terminal UI hands its work to a daemon that all of the user's windows share. Work there would outlive the
// deadline, and a daemon that started inside oma's tree would be ended under the other windows.

import { realpathSync } from "node:fs";
import type { CallSite } from "../../config/call-site";
import { childProcess } from "../../process/builtins";
import { resolveCommand } from "../../process/program";
import { readHead } from "../../session/logs";

const FLAG = "--no-daemon";
const HELP_PATIENCE_MS = 5000;

/** These say where the work runs already. */
const OWN_CHOICE = /^(--no-daemon|--remote(=.*)?|--cloud)$/;
/** The subcommands that do their work alone, and those that are about the daemon. */
const LEFT_ALONE = ["exec", "e", "review", "agents", "app-server", "queue", "remote-control"];

const CODEX = /(^|[/\\])codex(\.exe|\.cmd|@latest)?$/i;
/** What may stand before the program's name, as in `env A=1 codex` and `npx -y @openai/codex`. */
const PRELUDE = /^(env|nice|nohup|npx|bunx|pnpx|-y|--yes|\w+=.*)$/s;

/** If the command line starts Codex, adds the flag that keeps its work in its own process. */
export function withoutDaemon(argv: string[], site: CallSite): string[] {
  const position = argv.findIndex((word) => !PRELUDE.test(word));
  const [program = "", ...words] = argv.slice(position);
  if (!CODEX.test(program) || LEFT_ALONE.includes(words[0] ?? "")) return argv;
  if (words.some((word) => OWN_CHOICE.test(word)) || (position === 0 && predatesDaemon(program, site))) return argv;
  return [...argv.slice(0, position), program, FLAG, ...words];
}

/** Such a Codex would refuse the flag. A user's own wrapper script may do anything, so it is not run for a trial. */
function predatesDaemon(program: string, { cwd, variables }: CallSite): boolean {
  const call = resolveCommand([program, "--help"], cwd, variables);
  const path = realpathSync(call.program);
  if (readHead(path, 2).startsWith("#!") && !path.includes("@openai")) return false;
  const env = { ...variables, ...call.variables };
  const options = { cwd, env, timeout: HELP_PATIENCE_MS, killSignal: "SIGKILL", windowsHide: true } as const;
  const { status, stdout } = childProcess().spawnSync(call.program, call.argv.slice(1), options);
  return status === 0 && !stdout.includes(FLAG);
}
