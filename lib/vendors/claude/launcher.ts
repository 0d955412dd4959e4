import { join } from "node:path";
import type { Permissions } from "../../config/permissions";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import { hookSettings } from "../hook/command";
import { type AgentLaunch, type AgentRequest, ALLOW_HINT, type Launcher, NO_OTHER_COMMANDS } from "../launcher";
import { mergeSettings } from "../settings";
import { chooseSandbox, describeSandbox, sandboxSettings, trySandbox } from "./sandbox";
import { settingsFromFlag } from "./user-settings";

const PROVIDERS = ["anthropic"];

/** Only partial messages carry a reply's true output count before the run ends. */
const HEADLESS = ["--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"];

const TIERS: Record<Permissions, string[]> = {
  // No mode overrides an allow rule in the user's settings, so the tools that can write are taken away. The project's
  // settings are left out, because their hooks and helpers are commands.
  "read-only": ["--permission-mode=dontAsk", "--tools=Read,Grep,Glob", "--strict-mcp-config", "--setting-sources=user"],
  workspace: ["--permission-mode=acceptEdits"],
  full: ["--permission-mode=bypassPermissions"],
};
const FULL_AS_ROOT = ["--permission-mode=acceptEdits", "--allowedTools=Bash,Read,Edit,Write,WebFetch,WebSearch"];

export const claudeLauncher: Launcher = {
  name: "claude",
  program: "claude",
  providers: PROVIDERS,
  installHint: "npm install -g @anthropic-ai/claude-code",
  permissions: ["read-only", "workspace", "full"],
  ignores: [],
  allowHint: ALLOW_HINT,
  trySandbox,
  describeLimits(request) {
    const sandbox = chooseSandbox(request);
    if (sandbox.kind === "added") return describeSandbox(request);
    return sandbox.kind === "unavailable" ? [NO_OTHER_COMMANDS] : [];
  },
  launch,
};

function launch(request: AgentRequest): AgentLaunch {
  const { flag, files } = settingsFlag(request);
  const argv = [
    "claude",
    ...HEADLESS,
    ...tier(request),
    ...option("--model", withoutProvider(request.model, PROVIDERS)),
    ...option("--resume", checkedConversation(request.conversation, UUID)),
    ...(request.args ?? []),
    flag,
  ];
  return { argv, files, hasChannel: true };
}

/** Claude Code refuses to bypass permissions as root, unless its user has declared a sandbox. */
function tier({ permissions, env }: AgentRequest): string[] {
  const bypassRefused = process.getuid?.() === 0 && env.IS_SANDBOX !== "1";
  return permissions === "full" && bypassRefused ? FULL_AS_ROOT : TIERS[permissions];
}

/** Only the last --settings counts, so oma's takes in the user's. Those may hold secrets, which `ps` must not show. */
function settingsFlag(request: AgentRequest): { flag: string; files?: AgentLaunch["files"] } {
  const shell = request.permissions === "workspace" && {
    permissions: { allow: request.allowed?.map(allowRule) },
    sandbox: sandboxSettings(request),
  };
  const [ours, users] = [{ hooks: hookSettings(), ...shell }, settingsFromFlag(request)];
  if (!users) return { flag: `--settings=${JSON.stringify(ours)}` };
  const path = join(request.folder, "settings.json");
  return { flag: `--settings=${path}`, files: { [path]: JSON.stringify(mergeSettings(users, ours)) } };
}

function allowRule(command: string): string {
  return `Bash(${command.replace(/[\\()]/g, "\\$&")}:*)`;
}
