import type { Command } from "commander";
import { serveHome } from "../../runners/host/serve";
import { onRun, siteOf } from "../command";
import { cliObserver } from "../observer";

export function define(command: Command): void {
  command.description("the process that a runner's engine starts").argument("<marker>").argument("<silence-ms>");
  onRun(command, [], (_, marker: string, silenceMs: string) => {
    const stream = { input: process.stdin, output: process.stdout, silenceMs: Number(silenceMs) };
    return serveHome({ ...stream, marker, site: siteOf({}), onJoin: cliObserver.onJoin });
  });
}
