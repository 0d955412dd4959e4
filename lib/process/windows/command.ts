import { win32 } from "node:path";
import { EXIT, OmaError } from "../../errors";
import type { Command, Invocation } from "../command";
import { readVariable } from "../environment";
import { quoteArgument, quoteBatchCall, quoteProgram, quoteShellString } from "./quoting";
import { findRunnable, type Place, searchPath } from "./search";
import { readShim } from "./shim";

/** In UTF-16 units: what CreateProcess takes, and what cmd.exe does. */
const MAX_COMMAND_LINE = 32_766;
const MAX_CMD_LINE = 8191;
/** Yarn's global shims lead to npm-style ones. Any more than this must be a loop. */
const MAX_SHIMS = 4;

/** The words of `argv` come quoted; joined by spaces they are the command line. */
export function resolveOnWindows(command: Command, place: Place): Invocation {
  return typeof command === "string" ? throughCmd(quoteShellString(command), place) : resolveWords(command, place, 0);
}

function resolveWords([name = "", ...args]: readonly string[], place: Place, shimsPassed: number): Invocation {
  const program = searchPath(name, place);
  if (!/\.(bat|cmd)$/i.test(program)) return withinLimit(program, args.map(quoteArgument), MAX_COMMAND_LINE);

  const shim = shimsPassed < MAX_SHIMS ? readShim(program, place) : undefined;
  const inShim = { ...place, variables: { ...place.variables, ...shim?.variables } };
  // What is no program on the PATH may be a command of cmd.exe's own, such as `call`.
  if (!shim || !findRunnable(shim.words[0] ?? "", inShim)) return throughCmd(quoteBatchCall(program, args), place);
  const target = resolveWords([...shim.words, ...args], inShim, shimsPassed + 1);
  return { ...target, variables: { ...shim.variables, ...target.variables } };
}

/** Not ComSpec, which may name a shell with other rules. */
function throughCmd(args: string[], { cwd, variables }: Place): Invocation {
  if (cwd.startsWith("\\\\")) {
    throw new OmaError(`cmd.exe cannot work in ${cwd}, and would use the Windows folder; map the share to a drive`);
  }
  const windows = readVariable(variables, "SystemRoot", "win32") ?? "C:\\Windows";
  return withinLimit(win32.join(windows, "System32", "cmd.exe"), args, MAX_CMD_LINE);
}

function withinLimit(program: string, args: string[], limit: number): Invocation {
  const argv = [quoteProgram(program), ...args];
  const { length } = argv.join(" ");
  if (length <= limit) return { program, argv };
  throw new OmaError(
    `${program}: the command line has ${length} characters, and the limit is ${limit}. Pass long text in a file or on stdin`,
    EXIT.cannotExecute,
  );
}
