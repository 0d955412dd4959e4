import type { Command } from "commander";
import { type Connection, runCommand } from "../../operations/run";
import { exactArguments } from "../../process/raw-text";
import type { Session } from "../../session/session";
import type { RunningTree } from "../../session/step";
import { onRun, openRequest } from "../command";
import { enterForeground, explain, foregroundObserver } from "../foreground";
import {
  type AttemptFlags,
  addAttemptOptions,
  addBudgetOptions,
  addProjectOption,
  addSessionOption,
  type BudgetFlags,
  taskOptionsOf,
} from "../options";
import { mayBeTerminal, STDIN } from "../output";

/** These mean something of their own to many programs, so they are no request to stop. */
const PASSED_ON = ["SIGUSR1", "SIGUSR2", "SIGALRM"];

export function define(command: Command): void {
  command
    .description("run any command under the budget, with checks and retries")
    .argument("<command...>")
    .passThroughOptions();
  addProjectOption(addAttemptOptions(addSessionOption(addBudgetOptions(command))));
  const examples = [
    "oma run --timeout 30m -- claude -p 'Fix the failing test'",
    "oma run --timeout 10m --retries 3 --verify 'npm test' -- ./migrate.sh",
  ];
  onRun(command, examples, run);
}

async function run(flags: BudgetFlags & AttemptFlags, words: string[]): Promise<number> {
  const { site, sharing } = await enterForeground(flags);
  const options = taskOptionsOf(flags);
  let tree: RunningTree | undefined;
  const connect = async (session: Session): Promise<Connection> => {
    const relay = options.idle_timeout_seconds ? new (await import("../relay")).Relay(session) : undefined;
    return {
      sharing,
      stdio: () => ({}),
      ...relay?.connection,
      hasInputToUseUp: !mayBeTerminal(STDIN),
      onLaunch: (launched) => {
        tree = launched;
      },
    };
  };
  const observer = foregroundObserver(({ name, number }) => {
    if (PASSED_ON.includes(name) && !tree?.ending) tree?.signal({ number, to: "leader" });
    return PASSED_ON.includes(name);
  });
  const request = { ...openRequest("run", site, flags), argv: exactArguments(words), options, connect };
  const outcome = await runCommand(request, observer);
  explain(outcome);
  return outcome.exitCode;
}
