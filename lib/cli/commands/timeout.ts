import type { Command } from "commander";
import { version } from "../../../package.json";
import { TimedCommand } from "../../operations/timeout";
import { exactArguments } from "../../process/raw-text";
import { onRun } from "../command";
import { enterForeground, explain, foregroundObserver } from "../foreground";
import type { ProjectFlags } from "../options";
import { printLines, STDERR } from "../output";
import { endBySignal } from "../signals";
import { expandOptions, nameSignal, parseInterval, parseSignal } from "../timeout-words";

interface TimeoutFlags extends ProjectFlags {
  signal?: number;
  killAfter?: number;
  preserveStatus?: boolean;
  foreground?: boolean;
  verbose?: boolean;
}

export function define(command: Command): void {
  command
    .description("run a command as GNU timeout does, and leave nothing running")
    .argument("<duration>", "seconds, or a number with s, m, h or d; 0 for no limit")
    .argument("<command...>")
    .option("-s, --signal <signal>", "the name or number of the signal to send (default: TERM)", parseSignal)
    .option("-k, --kill-after <duration>", "send KILL this long after the signal (default: the grace)", parseInterval)
    .option("-p, --preserve-status", "exit with the command's status, even after a timeout")
    .option("-f, --foreground", "signal the command alone; what it leaves is stopped once it has ended")
    .option("-v, --verbose", "name on stderr each signal that is sent")
    .version(`timeout (oma) ${version}`, "--version")
    .passThroughOptions();
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => parseOptions(expandOptions(words, command.options));
  onRun(command, ["oma timeout 10m npm test", "oma timeout -s INT -k 30s 1h ./train.py"], timeout);
}

async function timeout(flags: TimeoutFlags, duration: string, words: string[]): Promise<number> {
  const seconds = parseInterval(duration);
  const { site, sharing } = await enterForeground(flags);
  const announce = (signal: number): void =>
    printLines([`timeout: sending signal ${nameSignal(signal)} to command '${words[0]}'`], STDERR);
  const timed = new TimedCommand({
    site,
    sharing,
    argv: exactArguments(words),
    seconds,
    killAfterSeconds: flags.killAfter ?? 0,
    signal: { number: flags.signal ?? parseSignal("TERM"), to: flags.foreground ? "leader" : "all" },
    preserveStatus: flags.preserveStatus === true,
    onSend: flags.verbose ? announce : undefined,
  });
  const observer = foregroundObserver(({ number, isFromTerminal }) =>
    timed.receive(number, { hasReachedCommand: isFromTerminal && sharing.terminal }),
  );
  const outcome = await timed.run(observer);
  explain(outcome);
  if (outcome.fatalSignal !== undefined) endBySignal(outcome.fatalSignal);
  return outcome.exitCode;
}
