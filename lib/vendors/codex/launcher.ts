import { crypto } from "../../process/builtins";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import { hookCommand } from "../hook/command";
import { type AgentLaunch, type AgentRequest, type Launcher, usersWords } from "../launcher";
import { projectFolders } from "../repository";

const PROVIDERS = ["openai"];

/** Each event, with its name in Codex's record of trusted hooks. */
const HOOK_EVENTS = { PostToolUse: "post_tool_use", Stop: "stop" };
const HOOK_TIMEOUT_SECONDS = 600;
/** The file that Codex takes a hook from the command line to be in. */
const FLAGS_AS_FILE =
  process.platform === "win32" ? "C:\\<session-flags>\\config.toml" : "/<session-flags>/config.toml";

/** A JSON string is a TOML string too. */
const quote = JSON.stringify;

export const codexLauncher: Launcher = {
  name: "codex",
  program: "codex",
  providers: PROVIDERS,
  installHint: "npm install -g @openai/codex",
  permissions: ["read-only", "workspace", "full"],
  ignores: [],
  allowHint: "open the network with --network, or use --permissions full",
  describeLimits: ({ network }) => [
    "Your shell runs in a sandbox that keeps .git read-only, so you cannot stage or commit: leave your changes in the files.",
    ...(network ? [] : ["The sandbox may also block the network, and a test's own server or child process."]),
    "Nobody is there to approve a command outside the sandbox.",
  ],
  launch,
};

function launch(request: AgentRequest): AgentLaunch {
  const thread = checkedConversation(request.conversation, UUID);
  // Of two values for one key only the last counts, and the user's hooks come before oma's.
  const hasChannel = !usersWords(request).some((word) => /^(-c|--config=)?hooks[.=]/.test(word));
  const options = [
    ...tier(request),
    ...(hasChannel ? hookFlags() : []),
    ...option("--model", withoutProvider(request.model, PROVIDERS)),
    ...(request.args ?? []),
    // A flag ends any list of values that the user's arguments end in.
    "--skip-git-repo-check",
  ];
  // --sandbox is refused after `resume`.
  const action = thread ? ["resume", thread] : [];
  return { argv: ["codex", "exec", "--json", ...options, ...action, "-"], hasChannel };
}

/** Every command runs in the sandbox without approval. A rule for an allowed command would let it out. */
function tier({ permissions, network, cwd }: AgentRequest): string[] {
  switch (permissions) {
    case "read-only": {
      // A trusted project's config can start MCP servers, outside the sandbox.
      const untrusted = projectFolders(cwd).map((folder) => `${quote(folder)}={trust_level="untrusted"}`);
      // The user's allow rules and an automatic reviewer would each let a command out of the sandbox.
      const sealed = ["--sandbox=read-only", "--ignore-rules", "--config=approval_policy=never"];
      return [...sealed, `--config=projects={${untrusted.join()}}`];
    }
    case "workspace": {
      const access = network === undefined ? [] : [`--config=sandbox_workspace_write.network_access=${network}`];
      return ["--sandbox=workspace-write", ...access];
    }
    case "full":
      return ["--dangerously-bypass-approvals-and-sandbox"];
  }
}

/** Codex skips a hook that is not trusted. These flags trust oma's by its hash, and leave the check on for the rest. */
function hookFlags(): string[] {
  const command = hookCommand();
  const handler = `{type="command",command=${quote(command)},timeout=${HOOK_TIMEOUT_SECONDS}}`;
  const trusted = Object.values(HOOK_EVENTS).map((event) => {
    const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: "command" }];
    const hash = crypto()
      .createHash("sha256")
      .update(JSON.stringify({ event_name: event, hooks }));
    return `${quote(`${FLAGS_AS_FILE}:${event}:0:0`)}={trusted_hash="sha256:${hash.digest("hex")}"}`;
  });
  return [
    ...Object.keys(HOOK_EVENTS).map((event) => `--config=hooks.${event}=[{hooks=[${handler}]}]`),
    `--config=hooks.state={${trusted.join()}}`,
  ];
}
