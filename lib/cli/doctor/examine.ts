import { closeSync, existsSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CallSite, ConfiguredSite } from "../../config/call-site";
import type { Config } from "../../config/config";
import { loadConfig } from "../../config/load";
import { formatDuration, formatInstant, secondsToMs } from "../../config/time";
import { errorCode, OmaError } from "../../errors";
import { storeOf, userStore } from "../../journal/store/locations";
import { tryLock } from "../../process/file-lock";
import { thisHost } from "../../process/identity";
import { loadBinaries } from "../../process/native";
import { findProgram } from "../../process/program";
import { examineRunner } from "../../runners/examine";
import { noteUnfollowedRoute } from "../../tasks/input/vendor-choice";
import { BUILT_IN_VENDORS, findVendor } from "../../vendors/registry";
import { siteOf } from "../command";
import type { ProjectFlags } from "../options";
import { tryContainment } from "./containment";
import { type Finding, findOut } from "./finding";

const MECHANISMS: Partial<Record<NodeJS.Platform, string>> = {
  linux: "a subreaper holds each tree, so no process can leave it",
  win32: "a Job Object holds each tree, so no process can leave it",
  darwin: "best effort: macOS has no subreaper, so a process that detaches quickly enough can escape",
};

/** Each check stands alone, so that one fault does not hide the next. */
export async function examine(flags: ProjectFlags): Promise<Finding[]> {
  const native = await findOut("native", () => {
    thisHost();
    return `${MECHANISMS[process.platform]}\n${dirname(loadBinaries().keeperPath)}`;
  });
  const hasNative = native.status === "ok";

  let site: CallSite = { cwd: process.cwd(), variables: process.env, project: { configFiles: [] } };
  let config = await loadConfig([]);
  const configured = await findOut("config", async () => {
    site = siteOf(flags);
    config = await loadConfig(site.project.configFiles);
    return describeConfig(config);
  });

  return [
    native,
    ...(hasNative ? await tryContainment() : []),
    configured,
    ...findIgnoredSettings({ ...site, config }),
    await findOut("state", () => tryStore(storeOf(site), hasNative)),
    await findOut("user state", () => tryStore(userStore(site.variables), hasNative)),
    ...findAgents(config),
    ...(await tryRunners({ ...site, config })),
  ];
}

function findIgnoredSettings({ project: { distrusted }, config }: ConfiguredSite): Finding[] {
  const ofAnother = distrusted ? [`${distrusted} belongs to another user, so its config is not used`] : [];
  const details = [...ofAnother, ...noteUnfollowedRoute({}, config)];
  return details.length > 0 ? [{ name: "ignored", status: "warning", detail: details.join("\n") }] : [];
}

/** Each gets a real job, because only that shows a missing image, Node or git. */
function tryRunners(site: ConfiguredSite): Promise<Finding[]> {
  const runners = Object.entries(site.config.runners);
  return Promise.all(runners.map(([name, runner]) => findOut(`runner ${name}`, () => examineRunner(runner, site))));
}

/** The limits as they were understood, so that a user can see that none was lost. */
function describeConfig({ files, timeoutSeconds, deadline, quotaCap }: Config): string {
  if (files.length === 0) return "none; oma looks for .agents/oma-config.yaml, from here upward";
  const budget = [
    timeoutSeconds !== undefined && `${formatDuration(secondsToMs(timeoutSeconds))} per session`,
    deadline !== undefined && `deadline ${formatInstant(deadline)}`,
  ].filter(Boolean);
  const { spawnCount, tokens, costUsd, perVendor = {} } = quotaCap;
  const caps = [
    spawnCount !== undefined && `${spawnCount} spawns`,
    tokens !== undefined && `${tokens} tokens`,
    costUsd !== undefined && `$${costUsd}`,
    ...Object.entries(perVendor).map(([vendor, cap]) => `${cap} tokens of ${vendor}`),
  ].filter(Boolean);
  return [...files, `${budget.join(", ") || "no deadline"}; ${caps.join(", ") || "no quota"}`].join("\n");
}

/** Writes where the store is or would be made, and leaves nothing there. */
function tryStore(store: string, canLock: boolean): string {
  let nearest = store;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  let trial: string;
  try {
    trial = mkdtempSync(join(nearest, ".oma-doctor-"));
  } catch (error) {
    throw new OmaError(`${store}: cannot write in ${nearest} (${errorCode(error)})`);
  }
  try {
    if (canLock && !locksExclude(join(trial, "lock"))) throw new OmaError(`${store}: file locks do not work here`);
    return `${store} is writable`;
  } finally {
    rmSync(trial, { recursive: true });
  }
}

function locksExclude(path: string): boolean {
  const [first, second] = [openSync(path, "w"), openSync(path, "r")];
  try {
    return tryLock(first, "exclusive") && !tryLock(second, "shared");
  } finally {
    closeSync(first);
    closeSync(second);
  }
}

/** Looks for them, and starts none: some sign in or update themselves when they run. */
function findAgents({ vendorCommands, defaultCli }: Config): Finding[] {
  const names = [...BUILT_IN_VENDORS.map(({ name }) => name), ...Object.keys(vendorCommands)];
  const isKnown = defaultCli === undefined || names.includes(defaultCli) || names.includes(defaultCli.toLowerCase());
  const findings = [...new Set(names)].map((name): Finding => {
    const { program, installHint } = findVendor(name, vendorCommands);
    try {
      return { name, status: "ok", detail: findProgram(program, process.cwd(), process.env) };
    } catch (error) {
      if (!(error instanceof OmaError)) throw error;
      return { name, status: "missing", detail: `${error.message}; ${installHint}` };
    }
  });
  if (isKnown) return findings;
  const detail = `it is the config's default_cli, but vendors.${defaultCli}.command does not list its program`;
  return [...findings, { name: defaultCli, status: "missing", detail }];
}
