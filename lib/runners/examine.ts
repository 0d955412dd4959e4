import type { ConfiguredSite } from "../config/call-site";
import type { RunnerConfig } from "../config/runners";
import { formatDuration } from "../config/time";
import { errorMessage, OmaError } from "../errors";
import { readVariable } from "../process/environment";
import { locateRunner } from "./engines/registry";
import { hostConfigOf } from "./home/assignment";
import { RemoteJob } from "./remote-job";

const PATIENCE_MS = 60_000;

/** Starts a job that only looks around, and says what it found. Throws what keeps the runner from running a task. */
export async function examineRunner(runner: RunnerConfig, site: ConfiguredSite): Promise<string> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const address = await locateRunner(runner, site, signal);
  const job = new RemoteJob({ site, runner, address, graceMs: 0, leftMs: PATIENCE_MS });
  let queueing = "";
  const lookAround = async (): Promise<string[]> => {
    const link = await job.open(signal, (detail) => {
      queueing = `: ${detail}`;
    });
    await link.send({ type: "examine", config: hostConfigOf(site.config) });
    const { git, agents } = await link.expect("findings");
    await link.expect("bye");
    const { platform, arch, node } = link.host ?? {};
    const unset = runner.pass_env?.filter((name) => readVariable(site.variables, name) === undefined) ?? [];
    return [
      `${address.engine}: ${platform}-${arch}, Node ${node}, ${git}`,
      `agent CLIs: ${agents.join(", ") || "none"}`,
      ...(unset.length > 0 ? [`in pass_env, but not set here: ${unset.join(", ")}`] : []),
    ];
  };
  const late = (): string => `its job did not start within ${formatDuration(PATIENCE_MS)}${queueing}`;
  const found = await lookAround().catch((error) => new OmaError(signal.aborted ? late() : errorMessage(error)));
  const failure = await job.close();
  const left = failure === undefined ? [] : [`its job ${job.order.name} is not confirmed gone: ${failure}`];
  if (found instanceof OmaError) throw new OmaError([found.message, ...left].join("\n"));
  if (failure !== undefined) throw new OmaError([...found, ...left].join("\n"));
  return found.join("\n");
}
