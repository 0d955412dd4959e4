import type { Permissions } from "../../config/permissions";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import type { AgentRequest, Launcher } from "../launcher";

const PROVIDERS = ["anthropic"];

/** Only partial messages carry a reply's true output count before the run ends. */
const HEADLESS = ["--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"];

const TIERS: Record<Permissions, string[]> = {
  // No mode overrides an allow rule in the user's settings, so the tools that can write are taken away.
  "read-only": ["--permission-mode=dontAsk", "--tools=Read,Grep,Glob", "--strict-mcp-config"],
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
  allowHint: "allow them under permissions.allow in .claude/settings.json, or use --permissions full",
  launch: (request) => ({
    argv: [
      "claude",
      ...HEADLESS,
      ...tier(request),
      ...option("--model", withoutProvider(request.model, PROVIDERS)),
      ...option("--resume", checkedConversation(request.conversation, UUID)),
    ],
  }),
};

/** Claude Code refuses to bypass permissions as root, unless its user has declared a sandbox. */
function tier({ permissions, env }: AgentRequest): string[] {
  const bypassRefused = process.getuid?.() === 0 && env.IS_SANDBOX !== "1";
  return permissions === "full" && bypassRefused ? FULL_AS_ROOT : TIERS[permissions];
}
