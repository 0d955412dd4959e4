import { type Command, InvalidArgumentError } from "commander";
import { checkSeconds, parseDecimal, parseDuration, secondsToMs } from "../../config/time";
import { OmaError } from "../../errors";
import { prune } from "../../operations/prune";
import type { Disposal } from "../../recover/prune/prune";
import { TOO_RECENT } from "../../recover/prune/reasons";
import { onRun, siteOf } from "../command";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines, say } from "../output";
import { oneLine, plural, table } from "../plain-text";

interface PruneFlags extends ReportFlags {
  olderThan?: number;
  dryRun?: boolean;
}

export function define(command: Command): void {
  command
    .description("delete sessions, with their logs and merged worktrees; the only command that deletes")
    .argument("[session]", "one session; if it has to stay, the worktrees that have landed still go")
    .option("--older-than <duration>", "since the session's last event, as in 12h or 30d", parseAge)
    .option("--dry-run", "show what would be deleted, and what would be kept");
  const examples = ["oma agent prune release-7", "oma agent prune --older-than 30d --dry-run"];
  onRun(addReportOptions(command), examples, pruneCommand);
}

/** Needs its unit: whoever writes 30 for days must not lose all but the last half minute. */
function parseAge(text: string): number {
  const seconds = parseDuration(text);
  if (seconds === undefined || parseDecimal(text))
    throw new InvalidArgumentError("Expected a duration with its unit, such as 12h or 30d.");
  return checkSeconds(seconds, "--older-than", { mayBeZero: true });
}

async function pruneCommand(flags: PruneFlags, sessionId: string | undefined): Promise<number> {
  const { olderThan } = flags;
  if (sessionId === undefined && olderThan === undefined)
    throw new OmaError("name a session, or give --older-than, as in --older-than 30d");
  const dryRun = flags.dryRun === true;
  const { sessions, exitCode } = await prune(siteOf(flags), {
    before: olderThan === undefined ? Infinity : Date.now() - secondsToMs(olderThan),
    sessionId,
    dryRun,
  });
  if (flags.json) printJson({ dryRun, sessions });
  else describe(sessions, dryRun);
  return exitCode;
}

function describe(sessions: Disposal[], dryRun: boolean): void {
  const old = sessions.filter(({ reason }) => reason !== TOO_RECENT);
  const rows = old.map(({ sessionId, action, reason, worktrees }) => [
    sessionId,
    action,
    oneLine(reason ?? (worktrees.length > 0 ? `with ${plural(worktrees.length, "worktree")}` : "")),
  ]);
  if (rows.length > 0) printLines(table([["SESSION", "ACTION", "NOTE"], ...rows]));
  const cleared = sessions.flatMap((session) => session.cleared).length;
  if (cleared > 0) say(`${dryRun ? "would clear" : "cleared"} ${plural(cleared, "worktree")} whose work has landed`);
  const deleted = old.filter(({ reason }) => reason === null).length;
  const [done, kept] = dryRun ? ["would delete", "keep"] : ["deleted", "kept"];
  const recent = sessions.length - old.length;
  say(
    `${done} ${plural(deleted, "session")}, and ${kept} ${sessions.length - deleted}${recent > 0 ? ` (${recent} too recent)` : ""}`,
  );
}
