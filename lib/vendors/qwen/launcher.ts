import { dirname, join } from "node:path";
import { parse } from "shell-quote";
import type { Permissions } from "../../config/permissions";
import { checkedConversation, option, UUID, withoutProvider } from "../arguments";
import { hookSettings } from "../hook/command";
import { type AgentLaunch, type AgentRequest, ALLOW_HINT, type Launcher, NO_OTHER_COMMANDS } from "../launcher";
import { mergeSettings, readSettings } from "../settings";

const PROVIDERS = ["qwen", "alibaba"];

const WRITING_TOOLS = [
  "run_shell_command",
  "monitor",
  "edit",
  "write_file",
  "notebook_edit",
  "enter_worktree",
  "agent",
  "mcp__*",
];

const TIERS: Record<Permissions, string[]> = {
  // No mode overrides an allow rule in the user's settings, but an excluded tool does.
  "read-only": ["--approval-mode=default", `--exclude-tools=${WRITING_TOOLS.join(",")}`],
  workspace: ["--approval-mode=auto-edit"],
  full: ["--approval-mode=yolo"],
};

const SYSTEM_SETTINGS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/QwenCode/settings.json",
  win32: "C:\\ProgramData\\qwen-code\\settings.json",
};
const SYSTEM_SETTINGS_ELSEWHERE = "/etc/qwen-code/settings.json";

export const qwenLauncher: Launcher = {
  name: "qwen",
  program: "qwen",
  providers: PROVIDERS,
  installHint: "npm install -g @qwen-code/qwen-code (with Node 22 or later)",
  permissions: ["read-only", "workspace", "full"],
  // Its tool sandbox would switch off the user's MCP servers, hooks and skills.
  ignores: ["network"],
  allowHint: ALLOW_HINT,
  describeLimits: () => [NO_OTHER_COMMANDS],
  launch,
};

function launch(request: AgentRequest): AgentLaunch {
  const { permissions, model, conversation, args = [] } = request;
  const argv = [
    "qwen",
    "--output-format=stream-json",
    ...TIERS[permissions],
    ...option("--model", withoutProvider(model, PROVIDERS)),
    ...option("--resume", checkedConversation(conversation, UUID)),
    ...args,
  ];
  return { argv, ...systemSettings(request), hasChannel: true };
}

/** Qwen Code takes no settings as a flag, so it gets a copy of the machine's, with oma's added. */
function systemSettings({ permissions, allowed = [], env, folder }: AgentRequest): Pick<AgentLaunch, "env" | "files"> {
  const original =
    env.QWEN_CODE_SYSTEM_SETTINGS_PATH || (SYSTEM_SETTINGS[process.platform] ?? SYSTEM_SETTINGS_ELSEWHERE);
  const isReadOnly = permissions === "read-only";
  // With trust switched on and no folder trusted, the project's hooks, MCP servers and tool commands are left out.
  const tier = isReadOnly
    ? { security: { folderTrust: { enabled: true } } }
    : { permissions: { allow: allowed.map(allowRule) } };
  const path = join(folder, "settings.json");
  return {
    files: { [path]: JSON.stringify(mergeSettings(readSettings(original), { hooks: hookSettings(), ...tier })) },
    env: {
      QWEN_CODE_SYSTEM_SETTINGS_PATH: path,
      // The defaults would otherwise be looked for beside the copy.
      QWEN_CODE_SYSTEM_DEFAULTS_PATH:
        env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || join(dirname(original), "system-defaults.json"),
      ...(isReadOnly && { QWEN_CODE_TRUSTED_FOLDERS_PATH: join(folder, "no-trusted-folders.json") }),
    },
  };
}

/** Qwen Code matches a rule against a command as shell-quote reads it: without quotes, and with "glob" for a pattern. */
function allowRule(command: string): string {
  // The library throws on a substitution that it cannot read, and Qwen Code then matches the text as it is.
  try {
    const words = parse(command).flatMap((word) => (typeof word === "string" ? word : "op" in word ? word.op : []));
    return `run_shell_command(${words.join(" ")} *)`;
  } catch {
    return `run_shell_command(${command} *)`;
  }
}
