import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { EXIT } from "../../errors";
import { standIn } from "../../operations/standby";
import { onRun } from "../command";
import { say } from "../output";

export function define(command: Command): void {
  onRun(command.description("the process that runs on_finish if a job's oma is killed"), [], async () => {
    await standIn(await buffer(process.stdin), { notice: say });
    return EXIT.ok;
  });
}
