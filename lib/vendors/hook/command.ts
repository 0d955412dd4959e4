import { join } from "node:path";
import { PACKAGE_ROOT } from "../../package-root";
import { describeCommand } from "../../process/program";
import { MAILBOX_VARIABLE, UNREAD } from "./mailbox";

const HOOK = join(PACKAGE_ROOT, "dist", "hook.js");

/** Starts Node only if there is mail. The event is read to its end, because a CLI reports a broken pipe as a failure. */
const GUARD = `for mail in "$${MAILBOX_VARIABLE}"/*${UNREAD}; do [ -e "$mail" ] && exec "$@"; done; exec cat >/dev/null`;

/** A command line for whichever shell the CLI runs its hooks in. */
export function hookCommand(): string {
  // Git Bash, cmd and PowerShell agree on little more than a bare name with a quoted argument.
  if (process.platform === "win32") return `node "${HOOK.replaceAll("\\", "/")}"`;
  return describeCommand(["/bin/sh", "-c", GUARD, "oma-hook", process.execPath, HOOK]);
}

/** The `hooks` setting of Claude Code and Qwen Code, for which a tool that fails is an event of its own. */
export function hookSettings(): Record<string, unknown> {
  const groups = [{ hooks: [{ type: "command", command: hookCommand() }] }];
  return { PostToolUse: groups, PostToolUseFailure: groups, Stop: groups };
}
