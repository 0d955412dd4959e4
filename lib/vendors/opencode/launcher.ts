import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PACKAGE_ROOT } from "../../package-root";
import { checkedConversation, option } from "../arguments";
import {
  type AgentLaunch,
  type AgentRequest,
  ALLOW_HINT,
  type Launcher,
  NO_OTHER_COMMANDS,
  usersWords,
} from "../launcher";
import { mergeSettings, parseSettings } from "../settings";
import { opencodeTier } from "./permissions";

const SESSION_ID = /^ses_\w+$/;
const INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT";

export const opencodeLauncher: Launcher = {
  name: "opencode",
  program: "opencode",
  providers: ["opencode"],
  installHint: "npm install -g opencode-ai",
  permissions: ["read-only", "workspace", "full"],
  ignores: ["network"],
  allowHint: ALLOW_HINT,
  describeLimits: () => [NO_OTHER_COMMANDS],
  launch,
};

function launch(request: AgentRequest): AgentLaunch {
  const own = parseSettings(request.env[INLINE_CONFIG] ?? "", INLINE_CONFIG);
  const { flags, config, env } = opencodeTier(request, own);
  const plugin = [pathToFileURL(join(PACKAGE_ROOT, "dist", "opencode-mail.mjs")).href];
  const hasTitle = usersWords(request).some((word) => word.startsWith("--title"));
  const argv = [
    "opencode",
    "run",
    "--format=json",
    ...flags,
    ...option("--model", request.model),
    ...option("--session", checkedConversation(request.conversation, SESSION_ID)),
    // Without a title, opencode asks a model for one, and never reports what that cost.
    ...(request.conversation || hasTitle ? [] : ["--title=oma"]),
    ...(request.args ?? []),
  ];
  return {
    argv,
    env: { ...env, [INLINE_CONFIG]: JSON.stringify(mergeSettings(config, { plugin })) },
    hasChannel: true,
  };
}
