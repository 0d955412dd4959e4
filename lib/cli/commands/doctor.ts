import type { Command } from "commander";
import { version } from "../../../package.json";
import { EXIT } from "../../errors";
import { onRun } from "../command";
import { examine } from "../doctor/examine";
import { addReportOptions, type ReportFlags } from "../options";
import { printJson, printLines } from "../output";
import { table } from "../plain-text";

export function define(command: Command): void {
  command.description("test what this host can guarantee, and check the config and the agent CLIs");
  onRun(addReportOptions(command), ["oma doctor", "oma doctor --json"], doctor);
}

async function doctor(flags: ReportFlags): Promise<number> {
  const checks = await examine(flags);
  const ok = checks.every(({ status }) => status !== "failed");
  const [node, platform] = [process.versions.node, `${process.platform}-${process.arch}`];
  if (flags.json) {
    printJson({ ok, version, node, platform, checks });
  } else {
    const rows = checks.flatMap(({ name, status, detail }) =>
      detail.split("\n").map((line, index) => (index === 0 ? [status, name, line] : ["", "", line])),
    );
    printLines([`oma ${version}, Node ${node}, ${platform}`, "", ...table(rows)]);
  }
  return ok ? EXIT.ok : EXIT.failed;
}
