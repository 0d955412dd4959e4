import type { Permissions } from "../../config/permissions";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import type { AgentLaunch, AgentRequest, Launcher } from "../launcher";

const PROVIDERS = ["openai"];

const TIERS: Record<Permissions, string[]> = {
  // The user's allow rules and an automatic reviewer would each let a command out of the sandbox.
  "read-only": ["--sandbox=read-only", "--ignore-rules", "--config=approval_policy=never"],
  workspace: ["--sandbox=workspace-write"],
  full: ["--dangerously-bypass-approvals-and-sandbox"],
};

export const codexLauncher: Launcher = {
  name: "codex",
  program: "codex",
  providers: PROVIDERS,
  installHint: "npm install -g @openai/codex",
  permissions: ["read-only", "workspace", "full"],
  allowHint: "approve them in ~/.codex/config.toml, or use --permissions full",
  launch,
};

function launch({ permissions, model, conversation }: AgentRequest): AgentLaunch {
  const thread = checkedConversation(conversation, UUID);
  const options = [...TIERS[permissions], ...option("--model", withoutProvider(model, PROVIDERS))];
  // --sandbox is refused after `resume`.
  const action = thread ? ["resume", thread] : [];
  return { argv: ["codex", "exec", "--json", "--skip-git-repo-check", ...options, ...action, "-"] };
}
