import { join } from "node:path";
import type { Permissions } from "../../config/permissions";
import { OmaError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import { type AgentLaunch, type AgentRequest, ALLOW_HINT, type Launcher, NO_OTHER_COMMANDS } from "../launcher";

const PROVIDERS = ["google"];

const MODES: Record<Permissions, string> = { "read-only": "default", workspace: "auto_edit", full: "yolo" };

export const geminiLauncher: Launcher = {
  name: "gemini",
  program: "gemini",
  providers: PROVIDERS,
  installHint: "npm install -g @google/gemini-cli",
  permissions: ["read-only", "workspace", "full"],
  // Its hooks and its tool sandbox can be set only in the user's settings, or in a file that root owns.
  ignores: ["network", "warn_seconds"],
  allowHint: ALLOW_HINT,
  describeLimits: () => [NO_OTHER_COMMANDS],
  launch,
};

function launch(request: AgentRequest): AgentLaunch {
  const { permissions, model, conversation, args = [] } = request;
  const files = allowPolicy(request);
  // An approval mode alone does not hold: each file says why.
  const tierPolicy = permissions === "full" ? [] : [join(PACKAGE_ROOT, "policies", `gemini-${permissions}.toml`)];
  const argv = [
    "gemini",
    "--output-format=stream-json",
    // Without a terminal it cannot ask whether to trust the folder, and refuses to start.
    "--skip-trust",
    `--approval-mode=${MODES[permissions]}`,
    ...[...tierPolicy, ...Object.keys(files)].map(policyFlag),
    ...option("--model", withoutProvider(model, PROVIDERS)),
    ...option("--resume", checkedConversation(conversation, UUID)),
    ...args,
  ];
  // Gemini CLI loads its settings before it reads --skip-trust, so this leaves out the project's hooks and MCP servers.
  return { argv, files, env: permissions === "read-only" ? { GEMINI_CLI_TRUST_WORKSPACE: "false" } : {} };
}

/** A policy, because --allowed-tools would replace the list in the user's settings. */
function allowPolicy({ permissions, allowed = [], folder }: AgentRequest): Record<string, string> {
  if (permissions !== "workspace" || allowed.length === 0) return {};
  const rule = {
    toolName: "run_shell_command",
    commandPrefix: allowed,
    decision: "allow",
    priority: 0,
    allowRedirection: true,
  };
  // These JSON values are TOML values too.
  const lines = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return { [join(folder, "allow.toml")]: ["[[rule]]", ...lines].join("\n") };
}

function policyFlag(path: string): string {
  if (!path.includes(",")) return `--admin-policy=${path}`;
  throw new OmaError(`Gemini CLI would split ${path} at its comma and run without it: use a folder without one`);
}
