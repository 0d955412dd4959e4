import type { Command } from "commander";
import { readStandardInput } from "../../config/text-file";
import { secondsToMs } from "../../config/time";
import { type Told, tell } from "../../operations/tell";
import { onRun, siteOf } from "../command";
import { unshield } from "../dashed-text";
import { addReportOptions, type ReportFlags, secondsOption } from "../options";
import { printJson, say } from "../output";

type TellFlags = ReportFlags & { waitSeconds?: number };

export function define(command: Command): void {
  command
    .description("send a message to a running agent, and say whether it arrived")
    .argument("<session>")
    .argument("<task>")
    .argument("<message>", "text, or - for stdin", unshield)
    .addOption(
      secondsOption("--wait-seconds <n>", "after this, leave the message queued (default: 30)", { mayBeZero: true }),
    );
  onRun(addReportOptions(command), ["oma agent tell release-7 backend 'Leave the schema as it is'"], tellCommand);
}

async function tellCommand(flags: TellFlags, sessionId: string, taskId: string, words: string): Promise<number> {
  const message = words === "-" ? readStandardInput() : words;
  const waitMs = flags.waitSeconds && secondsToMs(flags.waitSeconds);
  const told = await tell(siteOf(flags), { sessionId, taskId, message, waitMs });
  if (flags.json) printJson({ sessionId, taskId, reason: null, ...told });
  say(describe(told, sessionId, taskId));
  return told.exitCode;
}

function describe(told: Told, sessionId: string, taskId: string): string {
  switch (told.state) {
    case "delivered":
      return `delivered to ${taskId}`;
    case "queued":
      return `queued for ${taskId}, whose agent gets it after its next tool call; "oma agent status ${sessionId}" shows when it has`;
    case "undelivered":
      return `not delivered to ${taskId}: ${told.reason}`;
  }
}
