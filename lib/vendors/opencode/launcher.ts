import { checkedConversation, option } from "../arguments";
import type { AgentLaunch, AgentRequest, Launcher } from "../launcher";
import { opencodeTier } from "./permissions";

const SESSION_ID = /^ses_\w+$/;

export const opencodeLauncher: Launcher = {
  name: "opencode",
  program: "opencode",
  providers: ["opencode"],
  installHint: "npm install -g opencode-ai",
  permissions: ["read-only", "workspace", "full"],
  allowHint: 'allow them under "permission" in opencode.json, or use --permissions full',
  launch,
};

function launch(request: AgentRequest): AgentLaunch {
  const { flags, env } = opencodeTier(request);
  const session = option("--session", checkedConversation(request.conversation, SESSION_ID));
  return { argv: ["opencode", "run", "--format=json", ...flags, ...option("--model", request.model), ...session], env };
}
