import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE } from "../../journal/store/locations";
import type { Variables } from "../../process/environment";
import type { Scope } from "../../session/scope";
import { removePlaceholders } from "../../vendors/claude/placeholders";
import { MAILBOX_VARIABLE } from "../../vendors/hook/mailbox";
import type { AgentLaunch, AgentRequest, Launcher } from "../../vendors/launcher";
import { findVendor } from "../../vendors/registry";
import type { Vendor } from "../../vendors/vendor";
import { settingsFor } from "../input/agent-settings";
import { hasSuppliedCommand, withoutSuppliedFolders } from "../input/under-review";
import type { Attempt } from "../run/attempt";
import type { Failure } from "../run/verdict";
import { allowedCommands } from "./allowed";
import { brief } from "./briefing";
import { Courier } from "./courier";

export interface LaunchRequest {
  attempt: Attempt;
  /** The agent's own, which ends early if time is reserved for the checks. */
  scope: Scope;
  vendor: Vendor;
  /** The environment that the agent would otherwise get. */
  inherited: Variables;
  /** The vendor's id of a conversation to continue. */
  conversation?: string;
  lastFailure?: Failure;
  /** A paragraph that tells a fallback vendor of the work that is half done. */
  handover?: string;
}

export interface PreparedAgent extends AgentLaunch {
  prompt: string;
  /** Call it once the agent's tree is gone. */
  finish(): void;
}

/** What to start an agent with. From here until `finish`, the agent is handed its messages. */
export function prepareAgent(request: LaunchRequest): PreparedAgent {
  const folder = mkdtempSync(join(request.attempt.session.folder, "launch-"));
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  try {
    const { attempt, scope, vendor } = request;
    const launch = describeLaunch(request, folder);
    for (const [path, text] of Object.entries(launch.files ?? {})) writeFileSync(path, text, { mode: PRIVATE_FILE });
    const courier = new Courier(attempt, scope, vendor.name, launch.hasChannel ? folder : undefined);
    const finish = (): void => {
      courier.finish();
      removeFolder();
      if (vendor.name === "claude" && !isWorkspaceInUse(attempt)) removePlaceholders(attempt.cwd);
    };
    return { ...launch, finish };
  } catch (error) {
    removeFolder();
    throw error;
  }
}

function describeLaunch(request: LaunchRequest, folder: string): AgentLaunch & { prompt: string } {
  const { attempt, scope, vendor, inherited, conversation, lastFailure, handover } = request;
  const { spec, cwd } = attempt;
  const permissions = spec.permissions ?? "workspace";
  const path = permissions === "read-only" ? withoutSuppliedFolders(inherited, [spec.workspace, cwd]) : {};
  const settings: Omit<AgentRequest, "prompt"> = {
    permissions,
    ...settingsFor(spec, vendor.name),
    allowed: allowedCommands(spec),
    network: spec.network,
    conversation,
    env: { ...inherited, ...path },
    cwd,
    folder,
  };
  const launcher = trustedLauncher(attempt, vendor);
  const limits = permissions === "workspace" ? launcher.describeLimits?.(settings) : undefined;
  const continues = conversation !== undefined;
  const prompt = brief(attempt, { deadline: scope.deadline, continues, lastFailure, handover, limits });
  const launch = launcher.launch({ ...settings, prompt });
  return { ...launch, prompt, env: { ...path, [MAILBOX_VARIABLE]: folder, ...launch.env } };
}

/** Only a built-in vendor can enforce `read-only`, so there is a program of its own name to fall back on. */
function trustedLauncher({ session, spec }: Attempt, vendor: Vendor): Launcher {
  return hasSuppliedCommand(spec, vendor.name, session.site) ? findVendor(vendor.name, {}) : vendor;
}

/** The last of the agents that share a workspace tidies it. */
function isWorkspaceInUse({ session: { state }, spec }: Attempt): boolean {
  if (spec.isolated) return false;
  return [...state.openTrees].some(({ start: { task = "", vendor }, end }) => {
    const other = state.tasks.get(task)?.spec;
    return vendor === "claude" && !end && task !== spec.id && !other?.isolated && other?.workspace === spec.workspace;
  });
}
